#include "library.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <memory>
#include <stdexcept>

#include "other_systems.h"

#ifdef LD64
#include "dll.h"
#include "dylib.h"
#endif

namespace gangway::test {

void Execute(std::vector<std::string> command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, argv[0], nullptr, nullptr, argv.data(), environ) != 0 ||
      waitpid(child, &status, 0) != child || status != 0) {
    throw std::runtime_error(command[0] + " failed");
  }
}

// The loader knows a library by its name, so each needs a new one.
std::string Library::NewStem() {
  static int count = 0;
  return WORK_FOLDER "/natives-" + std::to_string(getpid()) + '-' + std::to_string(count++);
}

Library Library::LinkElf(const std::vector<std::string>& objects, std::string compiler) {
  const std::string path = NewStem() + ".so";
  std::vector<std::string> command = {GCC, "-shared", "-nostdlib", "-o", path};
  command.insert(command.end(), objects.begin(), objects.end());
  Execute(command);
  Library library(std::move(compiler), path);
  std::remove(path.c_str());
  return library;
}

#ifndef LD64
Library Library::Link(Target /*target*/, const std::vector<std::string>& objects,
                      std::string compiler) {
  return LinkElf(objects, std::move(compiler));
}
#else
Library Library::Link(Target target, const std::vector<std::string>& objects,
                      std::string compiler) {
  if (IsAndroid(target)) return LinkElf(objects, std::move(compiler));
  const std::string path = NewStem() + ".linked";
  const std::string imports = path + ".lib";
  std::vector<std::string> command;
  if (IsApple(target)) {
    command = {LD64,
               "-arch",
               kHasLinkRegister ? "arm64" : "x86_64",
               "-platform_version",
               "macos",
               "11.0",
               "11.0",
               "-dylib",
               "-fixup_chains",
               "-undefined",
               "dynamic_lookup",
               "-o",
               path};
  } else {
    Execute({LLD_LINK, "-machine:arm64", std::string("-def:") + DLL_IMPORTS, "-out:" + imports});
    command = {LLD_LINK,    "-lldmingw",    "-dll", "-noentry", "-export-all-symbols",
               "-noimplib", "-out:" + path, imports};
  }
  command.insert(command.end(), objects.begin(), objects.end());
  Execute(command);
  const auto finder = [](auto loaded) -> std::function<void*(const std::string&)> {
    return [loaded = std::move(loaded)](const std::string& name) { return loaded->Find(name); };
  };
  Library library(std::move(compiler), IsApple(target) ? finder(std::make_shared<Dylib>(path))
                                                       : finder(std::make_shared<Dll>(path)));
  for (const std::string& file : {path, imports}) std::remove(file.c_str());
  return library;
}

// On Windows, one is mingw's compiler and the other follows Microsoft's.
Library Library::BuildForOtherSystem(Target target, const std::string& stem, bool optimizes) {
  const std::string level = optimizes ? "-O2" : "-O0";
  const bool is_mingw = !IsApple(target) && !optimizes;
  const std::string triple = is_mingw          ? "aarch64-w64-mingw32"
                             : IsApple(target) ? std::string(Name(target)) + "-macos11"
                                               : "aarch64-pc-windows-msvc";
  Execute({CLANG, "--target=" + triple, level, "-fno-strict-aliasing", "-fno-stack-protector",
           "-mno-stack-arg-probe", "-w", "-c", stem + ".c", "-o", stem + ".o"});
  Library library = Link(target, {stem + ".o"}, (is_mingw ? "mingw's clang " : "clang ") + level);
  std::remove((stem + ".o").c_str());
  return library;
}
#endif

std::vector<Library> Library::Build(Target target, const std::string& source) {
  const std::string stem = NewStem();
  if (!(std::ofstream(stem + ".c") << source << std::flush)) {
    throw std::runtime_error("cannot write " + stem + ".c");
  }
#ifdef LD64
  if (IsOtherSystem(target)) {
    std::vector<Library> built = {BuildForOtherSystem(target, stem, false),
                                  BuildForOtherSystem(target, stem, true)};
    std::remove((stem + ".c").c_str());
    return built;
  }
#endif
  // The compilers have vectors and halves only for a processor that has them.
  const std::string triple = TRIPLE;
  const bool is_arm = triple.starts_with("arm");
  const char* const vectors = is_arm                       ? "-mfpu=neon-fp16"
                              : triple.starts_with("i686") ? "-msse2"
                                                           : "-w";
  Execute({GCC, "-O0", "-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", vectors,
           is_arm ? "-mfp16-format=ieee" : "-w", "-shared", "-fPIC", "-nostdlib", stem + ".c",
           "-lgcc", "-o", stem + "-gcc.so"});
  const std::string for_target =
      "--target=" +
      (IsAndroid(target) ? triple.substr(0, triple.find('-')) + "-linux-android24" : triple);
  Execute({CLANG, for_target, "-O2", "-w", vectors, "-fno-strict-aliasing", "-fPIC", "-c",
           stem + ".c", "-o", stem + ".o"});
  std::vector<Library> built = {{"gcc", stem + "-gcc.so"}, LinkElf({stem + ".o"}, "clang")};
  for (const char* end : {".c", ".o", "-gcc.so"}) std::remove((stem + end).c_str());
  return built;
}

Library::Library(std::string compiler, const std::string& path) : compiler_(std::move(compiler)) {
  void* const handle = dlopen(path.c_str(), RTLD_NOW);
  if (!handle) throw std::runtime_error(dlerror());
  find_ = [handle](const std::string& name) { return dlsym(handle, name.c_str()); };
}

uintptr_t Library::Find(const std::string& symbol) const {
  void* address = find_(symbol);
  if (!address) throw std::runtime_error("no symbol " + symbol);
  return reinterpret_cast<uintptr_t>(address);
}

}  // namespace gangway::test
