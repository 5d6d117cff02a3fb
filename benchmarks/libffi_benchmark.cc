// Usage: libffi_benchmark [ADAPTER]
// Times the adapter and libffi in turns, in short bursts, and prints the best nanoseconds of each.
#include <dlfcn.h>
#include <ffi.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace {

struct Point {
  double x, y;
};

int AddSix(int a, int b, int c, int d, int e, int f) { return a + b + c + d + e + f; }
Point AddPoints(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }

void AddTwo(ffi_cif* /*cif*/, void* result, void** arguments, void* /*data*/) {
  *static_cast<ffi_sarg*>(result) =
      *static_cast<int*>(arguments[0]) + *static_cast<int*>(arguments[1]);
}

void Require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "libffi_benchmark: cannot use %s\n", what);
  std::exit(1);
}

#define FIND(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

// Each loop returns whether its calls gave the right results.
class Loops {
 public:
  static constexpr int kCalls = 20'000;

  explicit Loops(const char* path) {
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    Require(library != nullptr, path);
    call_ = FIND(ffi_call);
    prepare_ = FIND(ffi_prep_cif);
    std::ranges::fill(ints_, FIND(ffi_type_sint32));
    coordinates_[0] = coordinates_[1] = FIND(ffi_type_double);
    auto* closure = static_cast<ffi_closure*>(FIND(ffi_closure_alloc)(sizeof(ffi_closure), &code_));
    Require(prepare_(&six_, FFI_DEFAULT_ABI, 6, ints_[0], ints_) == FFI_OK &&
                prepare_(&two_, FFI_DEFAULT_ABI, 2, ints_[0], ints_) == FFI_OK &&
                prepare_(&points_, FFI_DEFAULT_ABI, 2, &point_, two_points_) == FFI_OK &&
                FIND(ffi_prep_closure_loc)(closure, &two_, AddTwo, nullptr, code_) == FFI_OK,
            path);
  }

  template <bool kPrepares>
  bool SixInts() {
    int values[] = {1, 2, 3, 4, 5, 6};
    void* arguments[] = {values, values + 1, values + 2, values + 3, values + 4, values + 5};
    ffi_arg sum = 0;
    for (int i = 0; i < kCalls; ++i) {
      if (kPrepares) prepare_(&six_, FFI_DEFAULT_ABI, 6, ints_[0], ints_);
      ffi_arg result;
      call_(&six_, FFI_FN(AddSix), &result, arguments);
      sum += result;
    }
    return sum == ffi_arg{21} * kCalls;
  }

  bool TwoStructures() {
    Point a = {1, 2}, b = {3, 4}, result = {};
    void* arguments[] = {&a, &b};
    for (int i = 0; i < kCalls; ++i) call_(&points_, FFI_FN(AddPoints), &result, arguments);
    return result.x == 4 && result.y == 6;
  }

  bool Closure() {
    const auto add = reinterpret_cast<int (*)(int, int)>(code_);
    int sum = 0;
    for (int i = 0; i < kCalls; ++i) sum += add(1, 2);
    return sum == 3 * kCalls;
  }

 private:
  decltype(&ffi_call) call_;
  decltype(&ffi_prep_cif) prepare_;
  ffi_type* ints_[6];
  ffi_type* coordinates_[3] = {};
  ffi_type point_ = {0, 0, FFI_TYPE_STRUCT, coordinates_};
  ffi_type* two_points_[2] = {&point_, &point_};
  ffi_cif six_, two_, points_;
  void* code_ = nullptr;
};

struct Row {
  const char* name;
  bool (Loops::*loop)();
};

double NanosecondsEach(Loops& loops, const Row& row) {
  const auto start = std::chrono::steady_clock::now();
  Require((loops.*row.loop)(), row.name);
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / Loops::kCalls;
}

// From the start of a program that loads the library and makes one call, to its end.
double NanosecondsOfProgram(const char* library) {
  const char* arguments[] = {ONE_CALL_PATH, library, nullptr};
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  int status =
      posix_spawn(&child, arguments[0], nullptr, nullptr, const_cast<char**>(arguments), environ);
  Require(status == 0 && waitpid(child, &status, 0) == child && status == 0, ONE_CALL_PATH);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

void Compare(const char* name, auto time_ours, auto time_theirs) {
  double ours = 1e12, theirs = 1e12;
  for (int burst = 0; burst < 200; ++burst) {
    ours = std::min(ours, time_ours());
    theirs = std::min(theirs, time_theirs());
  }
  std::printf("%s/gangway %.2f\n%s/libffi %.2f\n", name, ours, name, theirs);
}

}  // namespace

int main(int argc, char** argv) {
  const char* const path = argc > 1 ? argv[1] : ADAPTER_PATH;
  Loops adapter(path), libffi("libffi.so.8");
  for (const Row& row : {Row{"ffi_call, six ints", &Loops::SixInts<false>},
                         Row{"ffi_call, two structures", &Loops::TwoStructures},
                         Row{"closure, two ints", &Loops::Closure},
                         Row{"prepare and call, six ints", &Loops::SixInts<true>}}) {
    Compare(
        row.name, [&] { return NanosecondsEach(adapter, row); },
        [&] { return NanosecondsEach(libffi, row); });
  }
  Compare(
      "a program of one call", [&] { return NanosecondsOfProgram(path); },
      [] { return NanosecondsOfProgram("libffi.so.8"); });
}
