// Loads the dylib or the DLL that its argument names, and calls the `main` there.
#include "dll.h"
#include "dylib.h"

int main(int /*argc*/, char** argv) {
  using namespace gangway::test;
  const std::string path = argv[1];
  void* const start = path.ends_with(".dll") ? Dll(path).Find("main") : Dylib(path).Find("main");
  return reinterpret_cast<int (*)()>(start)();
}
