#include "library.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <memory>
#include <stdexcept>

#ifdef LD64
#include "dylib.h"
#endif

namespace gangway::test {
namespace {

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

}  // namespace

#ifdef LD64
Library Library::BuildForApple(const std::string& stem, const std::string& optimization) {
  Execute({CLANG, "--target=arm64-apple-macos11", optimization, "-fno-strict-aliasing",
           "-fno-stack-protector", "-w", "-c", stem + ".c", "-o", stem + ".o"});
  Execute({LD64, "-arch", "arm64", "-platform_version", "macos", "11.0", "11.0", "-dylib",
           "-fixup_chains", "-undefined", "dynamic_lookup", stem + ".o", "-o", stem + ".dylib"});
  const auto dylib = std::make_shared<Dylib>(stem + ".dylib");
  for (const char* end : {".o", ".dylib"}) std::remove((stem + end).c_str());
  return {"clang " + optimization, [dylib](const std::string& name) { return dylib->Find(name); }};
}
#endif

std::vector<Library> Library::Build([[maybe_unused]] Target target, const std::string& source) {
  // The loader knows a library by its name, so each needs a new one.
  static int count = 0;
  const std::string stem =
      WORK_FOLDER "/natives-" + std::to_string(getpid()) + '-' + std::to_string(count++);
  if (!(std::ofstream(stem + ".c") << source << std::flush)) {
    throw std::runtime_error("cannot write " + stem + ".c");
  }
#ifdef LD64
  if (target == Target::kArm64Apple) {
    std::vector<Library> built = {BuildForApple(stem, "-O0"), BuildForApple(stem, "-O2")};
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
  const std::string for_target = "--target=" TRIPLE;
  Execute({CLANG, for_target, "-O2", "-w", vectors, "-fno-strict-aliasing", "-fPIC", "-c",
           stem + ".c", "-o", stem + ".o"});
  Execute({GCC, "-shared", "-nostdlib", stem + ".o", "-o", stem + "-clang.so"});
  std::vector<Library> built = {{"gcc", stem + "-gcc.so"}, {"clang", stem + "-clang.so"}};
  for (const char* end : {".c", ".o", "-gcc.so", "-clang.so"}) std::remove((stem + end).c_str());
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
