#include "library.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <stdexcept>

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

std::vector<Library> Library::Build(const std::string& source) {
  // The loader knows a library by its name, so each needs a new one.
  static int count = 0;
  const std::string stem =
      WORK_FOLDER "/natives-" + std::to_string(getpid()) + '-' + std::to_string(count++);
  if (!(std::ofstream(stem + ".c") << source << std::flush)) {
    throw std::runtime_error("cannot write " + stem + ".c");
  }
  Execute({GCC, "-O0", "-Wno-psabi", "-shared", "-fPIC", "-nostdlib", stem + ".c", "-o",
           stem + "-gcc.so"});
  const std::string for_target = "--target=" TRIPLE;
  Execute({CLANG, for_target, "-O2", "-fno-strict-aliasing", "-fPIC", "-c", stem + ".c", "-o",
           stem + ".o"});
  Execute({GCC, "-shared", "-nostdlib", stem + ".o", "-o", stem + "-clang.so"});
  std::vector<Library> built = {{"gcc", stem + "-gcc.so"}, {"clang", stem + "-clang.so"}};
  for (const char* end : {".c", ".o", "-gcc.so", "-clang.so"}) std::remove((stem + end).c_str());
  return built;
}

Library::Library(std::string compiler, const std::string& path)
    : compiler_(std::move(compiler)), handle_(dlopen(path.c_str(), RTLD_NOW)) {
  if (!handle_) throw std::runtime_error(dlerror());
}

uintptr_t Library::Find(const std::string& symbol) const {
  void* address = dlsym(handle_, symbol.c_str());
  if (!address) throw std::runtime_error("no symbol " + symbol);
  return reinterpret_cast<uintptr_t>(address);
}

}  // namespace gangway::test
