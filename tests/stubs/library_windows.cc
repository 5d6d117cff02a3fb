// Under wine, which lets a program run the compilers of the machine beneath it.
#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "library.h"
#include "windows/win32.h"

namespace gangway::test {

void Execute(std::vector<std::string> command) {
  const auto spawn = reinterpret_cast<LONG (*)(char* const* argv, int wait)>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp")));
  if (!spawn) throw std::runtime_error("these tests need wine");
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  if (spawn(argv.data(), 1) != 0) throw std::runtime_error(command[0] + " failed");
}

namespace {

void LinkDll(const std::string& object, const std::string& library) {
  Execute({GCC, "-shared", "-nostdlib", "-Wl,--export-all-symbols,--entry=0", object, "-lgcc",
           "-lmsvcrt", "-o", library});
}

}  // namespace

// clang follows Microsoft's compiler, whose long double gcc must be asked for. gcc crashes on
// the unwind tables of some calls of another convention.
std::vector<Library> Library::Build(Target /*target*/, const std::string& source) {
  static int count = 0;
  const std::string stem = WORK_FOLDER "/natives-" + std::to_string(GetCurrentProcessId()) + '-' +
                           std::to_string(count++);
  if (!(std::ofstream(stem + ".c") << source << "int _fltused;\n" << std::flush)) {
    throw std::runtime_error("cannot write " + stem + ".c");
  }
  Execute({GCC, "-O0", "-mlong-double-64", "-fno-asynchronous-unwind-tables", "-w", "-Wno-psabi",
           "-c", stem + ".c", "-o", stem + ".o"});
  LinkDll(stem + ".o", stem + "-gcc.dll");
  Execute({CLANG, "--target=x86_64-pc-windows-msvc", "-O2", "-w", "-fno-strict-aliasing",
           "-mno-stack-arg-probe", "-c", stem + ".c", "-o", stem + ".o"});
  LinkDll(stem + ".o", stem + "-clang.dll");
  std::vector<Library> built = {{"gcc", stem + "-gcc.dll"}, {"clang", stem + "-clang.dll"}};
  // Windows itself would not remove a library that is loaded.
  Execute({"rm", stem + ".c", stem + ".o", stem + "-gcc.dll", stem + "-clang.dll"});
  return built;
}

Library::Library(std::string compiler, const std::string& path) : compiler_(std::move(compiler)) {
  const HMODULE module = LoadLibraryA(path.c_str());
  if (!module) throw std::runtime_error("cannot load " + path);
  find_ = [module](const std::string& name) {
    return reinterpret_cast<void*>(GetProcAddress(module, name.c_str()));
  };
}

uintptr_t Library::Find(const std::string& symbol) const {
  void* address = find_(symbol);
  if (!address) throw std::runtime_error("no symbol " + symbol);
  return reinterpret_cast<uintptr_t>(address);
}

}  // namespace gangway::test
