// Groups of options that several subcommands share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <gangway/generator.h>

#include "c_header.h"
#include "inputs.h"
#include "subcommand.h"

namespace gangway {

// INPUT... and the patterns that select and change methods.
class InputOptions {
 public:
  static const char* const kHelp;

  void Declare(Options& options);
  // For a subcommand that has no generator to give C headers their target.
  void DeclareTarget(Options& options);
  // Prints the readers' notes.
  Result<NativeMethods> Read(std::optional<Target> target = {}) const;

 private:
  std::vector<std::string> paths_;
  Selection selection_;
  HeaderOptions headers_;
  std::string target_;
};

// --target, --profile and the options that override the profile.
class GeneratorOptions {
 public:
  void Declare(Options& options);
  Result<Generator> Create() const;
  // The profile's file, if it has one.
  std::vector<std::string> files() const;

 private:
  std::string target_;
  std::string profile_ = "host";
  std::string entry_;
  std::string transition_;
  std::string polls_;
  bool frame_records_ = false;
  bool sign_returns_ = false;
};

}  // namespace gangway
