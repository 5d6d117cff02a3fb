// Reads class files, dex files, archives, folders, lists and C headers, in any mix.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <gangway/method.h>

#include "class_info.h"
#include "header_input.h"
#include "input_limits.h"

namespace gangway {

// Each string is a pattern for a class, for `class.name` or for `class.name(descriptor)`. `*`
// stands for any text and `?` for one character, and a dot matches a slash too. A pattern that
// matches no method is an error, except in `exclude`. A C function has only a name and a signature.
struct Selection {
  std::vector<std::string> include;  // If there are any, a method must match one.
  std::vector<std::string> exclude;
  // These two change only normal methods, and `critical` comes first. It alone changes an
  // upcall, and only by its exact name.
  std::vector<std::string> fast;
  std::vector<std::string> critical;
  std::vector<std::string> capture_errno;
};

using NamesByClass = std::map<std::string, std::set<std::string>>;

struct NativeMethods {
  // Each once, sorted by the bytes of class, name and descriptor. CheckMethod accepts them all.
  std::vector<Method> methods;
  // The natives that were not selected. They still make overloads of those that were.
  NamesByClass left_out;
  // The files and folders that were read, sorted, for a depfile.
  std::vector<std::string> files;
  // Lines for standard error, such as `a.jar: no native methods`. There is always at least one if
  // `methods` is empty.
  std::vector<std::string> notes;

  std::vector<std::shared_ptr<const HeaderContents>> headers;
  // What those say of the rows with these names.
  std::map<std::string, const HeaderFunction*> declarations;
  // Why each of their functions was left out, though it was selected.
  std::map<std::string, std::string> refusals;
};

// The path `-` is standard input. An error names the file, the entry or line, and the cause.
Result<NativeMethods> ReadMethods(std::span<const std::string> paths,
                                  const Selection& selection = {}, const InputLimits& limits = {},
                                  const HeaderReader& headers = {});

}  // namespace gangway
