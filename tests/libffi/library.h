// The adapter and libffi itself, loaded so that neither sees the other.
#pragma once

#include <dlfcn.h>
#include <ffi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// They are among the functions under test.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

class Library {
 public:
  explicit Library(const char* path) : handle_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) throw std::runtime_error(dlerror());
  }

  template <typename T>
  T* Find(const std::string& name) const {
    void* symbol = dlsym(handle_, name.c_str());
    if (!symbol) throw std::runtime_error("no " + name);
    return reinterpret_cast<T*>(symbol);
  }

 private:
  void* handle_;
};

#define FFI(library, name) (library).Find<decltype(ffi_##name)>("ffi_" #name)

inline const Library& Adapter() {
  static const Library library(ADAPTER_PATH);
  return library;
}

inline const Library& Libffi() {
  static const Library library("libffi.so.8");
  return library;
}

// Besides the default, for both calls and closures.
#if defined(__x86_64__)
inline constexpr ffi_abi kOtherAbi = FFI_GNUW64;
#else
inline constexpr ffi_abi kOtherAbi = FFI_SYSV;
#endif

// libffi 3.4.4 gets some calls wrong, and may crash on them.
inline bool HoldsInAChild(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    for (const int crash : {SIGSEGV, SIGBUS, SIGABRT, SIGILL})
      std::signal(crash, [](int) { _exit(1); });
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

// The types that are spelt as in NativeCase, and a cif for them.
class Call {
 public:
  Call(const Library& library, std::string_view text) : library_(library) {
    result = Take(text);
    while (!text.empty()) arguments.push_back(Take(text));
  }
  Call(const Call&) = delete;

  ffi_status Prepare(int fixed_count = -1, ffi_abi abi = FFI_DEFAULT_ABI) {
    if (fixed_count < 0) {
      return FFI(library_, prep_cif)(&cif, abi, arguments.size(), result, arguments.data());
    }
    return FFI(library_, prep_cif_var)(&cif, abi, fixed_count, arguments.size(), result,
                                       arguments.data());
  }

  template <typename Result, typename Function, typename... Values>
  Result Run(Function* function, Values... values) {
    void* pointers[] = {&values..., nullptr};
    Result value{};
    FFI(library_, call)(&cif, reinterpret_cast<void (*)()>(function), &value, pointers);
    return value;
  }

  ffi_cif cif{};
  ffi_type* result = nullptr;
  std::vector<ffi_type*> arguments;

 private:
  ffi_type* Take(std::string_view& text) {
    constexpr bool kIsWide = sizeof(long double) > sizeof(double);
    static const std::map<char, std::string> kNames = {
        {'v', "void"},
        {'b', "sint8"},
        {'B', "uint8"},
        {'h', "sint16"},
        {'H', "uint16"},
        {'i', "sint32"},
        {'I', "uint32"},
        {'q', "sint64"},
        {'Q', "uint64"},
        {'p', "pointer"},
        {'f', "float"},
        {'d', "double"},
        {'F', "complex_float"},
        {'D', "complex_double"},
        {'g', kIsWide ? "longdouble" : "double"},
        {'G', kIsWide ? "complex_longdouble" : "complex_double"}};
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter != '{') return library_.Find<ffi_type>("ffi_type_" + kNames.at(letter));
    std::vector<ffi_type*>& members = members_.emplace_back();
    while (text.front() != '}') members.push_back(Take(text));
    text.remove_prefix(1);
    members.push_back(nullptr);
    return &structs_.emplace_back(ffi_type{0, 0, FFI_TYPE_STRUCT, members.data()});
  }

  const Library& library_;
  std::deque<std::vector<ffi_type*>> members_;
  std::deque<ffi_type> structs_;
};

class Closure {
 public:
  Closure(const Library& library, ffi_cif& cif, decltype(ffi_closure::fun) function, void* data)
      : free_(FFI(library, closure_free)),
        closure_(
            static_cast<ffi_closure*>(FFI(library, closure_alloc)(sizeof(ffi_closure), &code_))) {
    if (FFI(library, prep_closure_loc)(closure_, &cif, function, data, code_) != FFI_OK) {
      throw std::runtime_error("the closure was refused");
    }
  }
  Closure(const Closure&) = delete;
  ~Closure() { free_(closure_); }

  template <typename Function = void()>
  Function* As() const {
    return reinterpret_cast<Function*>(code_);
  }

 private:
  void (*free_)(void*);
  void* code_ = nullptr;
  ffi_closure* closure_;
};

// A closure's function for "iii": the first argument minus the second, plus the int at `data`.
inline void SubtractAndAdd(ffi_cif* /*cif*/, void* result, void** arguments, void* data) {
  *static_cast<ffi_sarg*>(result) = *static_cast<int*>(arguments[0]) -
                                    *static_cast<int*>(arguments[1]) + *static_cast<int*>(data);
}

inline int Subtract(int a, int b) { return a - b; }
