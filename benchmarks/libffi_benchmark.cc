// Usage: libffi_benchmark [LIBFFI_WITH_CALL_PLANS]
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

const char* Later(const char* a, const char* b) { return std::max(a, b); }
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

#define FIND(name) Find<decltype(name)>(#name)

enum Way { kCall, kPrepareAndCall, kPlan };

// Each loop returns whether its calls gave the right results.
class Loops {
 public:
  static constexpr int kCalls = 20'000;

  explicit Loops(const char* path) : library_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    Require(library_ != nullptr, path);
    call_ = FIND(ffi_call);
    prepare_ = FIND(ffi_prep_cif);
    std::ranges::fill(ints_, FIND(ffi_type_sint32));
    std::ranges::fill(addresses_, FIND(ffi_type_pointer));
    coordinates_[0] = coordinates_[1] = FIND(ffi_type_double);
    auto* closure = static_cast<ffi_closure*>(FIND(ffi_closure_alloc)(sizeof(ffi_closure), &code_));
    Require(prepare_(&six_, FFI_DEFAULT_ABI, 6, ints_[0], ints_) == FFI_OK &&
                prepare_(&two_, FFI_DEFAULT_ABI, 2, ints_[0], ints_) == FFI_OK &&
                prepare_(&pointers_, FFI_DEFAULT_ABI, 2, addresses_[0], addresses_) == FFI_OK &&
                prepare_(&points_, FFI_DEFAULT_ABI, 2, &point_, two_points_) == FFI_OK &&
                FIND(ffi_prep_closure_loc)(closure, &two_, AddTwo, nullptr, code_) == FFI_OK,
            path);
  }

  template <Way kWay>
  bool TwoPointers() {
    const char *first = "ab", *second = first + 1, *result = nullptr;
    void* arguments[] = {&first, &second};
    Repeat<kWay>(pointers_, FFI_FN(Later), &result, arguments, [] {});
    return result == second;
  }

  template <Way kWay>
  bool SixInts() {
    int values[] = {1, 2, 3, 4, 5, 6};
    void* arguments[] = {values, values + 1, values + 2, values + 3, values + 4, values + 5};
    ffi_arg result = 0, sum = 0;
    Repeat<kWay>(six_, FFI_FN(AddSix), &result, arguments, [&] { sum += result; });
    return sum == ffi_arg{21} * kCalls;
  }

  template <Way kWay>
  bool TwoStructures() {
    Point a = {1, 2}, b = {3, 4}, result = {};
    void* arguments[] = {&a, &b};
    Repeat<kWay>(points_, FFI_FN(AddPoints), &result, arguments, [] {});
    return result.x == 4 && result.y == 6;
  }

  bool Closure() {
    const auto add = reinterpret_cast<int (*)(int, int)>(code_);
    int sum = 0;
    for (int i = 0; i < kCalls; ++i) sum += add(1, 2);
    return sum == 3 * kCalls;
  }

 private:
  template <Way kWay>
  void Repeat(ffi_cif& cif, void (*function)(), void* result, void** arguments, auto after_each) {
    if (kWay == kPlan) return RepeatPlan(cif, function, result, arguments, after_each);
    for (int i = 0; i < kCalls; ++i) {
      if (kWay == kPrepareAndCall) prepare_(&cif, cif.abi, cif.nargs, cif.rtype, cif.arg_types);
      call_(&cif, function, result, arguments);
      after_each();
    }
  }

  // The header of libffi 3.4 has no plans.
  void RepeatPlan(ffi_cif& cif, void (*function)(), void* result, void** arguments,
                  auto after_each) {
    const auto invoke = Find<void(void*, void (*)(), void*, void**)>("ffi_call_plan_invoke");
    void* const plan = Find<void*(ffi_cif*)>("ffi_call_plan_alloc")(&cif);
    for (int i = 0; i < kCalls; ++i) {
      invoke(plan, function, result, arguments);
      after_each();
    }
    Find<void(void*)>("ffi_call_plan_free")(plan);
  }

  template <typename Symbol>
  Symbol* Find(const char* name) const {
    void* const found = dlsym(library_, name);
    Require(found != nullptr, name);
    return reinterpret_cast<Symbol*>(found);
  }

  void* const library_;
  decltype(&ffi_call) call_;
  decltype(&ffi_prep_cif) prepare_;
  ffi_type* ints_[6];
  ffi_type* addresses_[2];
  ffi_type* coordinates_[3] = {};
  ffi_type point_ = {0, 0, FFI_TYPE_STRUCT, coordinates_};
  ffi_type* two_points_[2] = {&point_, &point_};
  ffi_cif six_, two_, pointers_, points_;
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

void CompareLoops(const char* peer, std::initializer_list<Row> rows) {
  Loops adapter(ADAPTER_PATH), libffi(peer);
  for (const Row& row : rows) {
    Compare(
        row.name, [&] { return NanosecondsEach(adapter, row); },
        [&] { return NanosecondsEach(libffi, row); });
  }
}

}  // namespace

int main(int argc, char** argv) {
  const char* const installed = "libffi.so.8";
  CompareLoops(installed, {{"ffi_call, two pointers", &Loops::TwoPointers<kCall>},
                           {"ffi_call, six ints", &Loops::SixInts<kCall>},
                           {"ffi_call, two structures", &Loops::TwoStructures<kCall>},
                           {"closure, two ints", &Loops::Closure},
                           {"prepare and call, six ints", &Loops::SixInts<kPrepareAndCall>}});
  Compare(
      "a program of one call", [] { return NanosecondsOfProgram(ADAPTER_PATH); },
      [&] { return NanosecondsOfProgram(installed); });
  if (argc < 2) return 0;
  CompareLoops(argv[1], {{"call plan, two pointers", &Loops::TwoPointers<kPlan>},
                         {"call plan, six ints", &Loops::SixInts<kPlan>},
                         {"call plan, two structures", &Loops::TwoStructures<kPlan>}});
}
