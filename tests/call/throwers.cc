// Each way for a C++ exception to leave a library.
#include <cstdlib>
#include <stdexcept>
#include <thread>

namespace {

void ThrowIfAsked(const char* variable) {
  if (std::getenv(variable)) throw std::runtime_error(variable);
}

[[maybe_unused]] const bool is_started = (ThrowIfAsked("IN_CONSTRUCTOR"), true);

}  // namespace

extern "C" {

int JNI_OnLoad(void*, void*) {
  ThrowIfAsked("IN_ON_LOAD");
  return 0x10008;
}

void parse() { throw std::out_of_range("two\nlines"); }
void Java_t_T_number() { throw 3; }
void Java_t_T_elsewhere() { std::thread(parse).join(); }
}
