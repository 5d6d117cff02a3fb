// Groups of options that several subcommands share.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include <gangway/generator.h>

#include "c_header.h"
#include "inputs.h"
#include "subcommand.h"

namespace gangway {

void DeclareTarget(Options& options, const std::string& purpose, std::string& target);

// INPUT... and the patterns that select and change methods.
class InputOptions {
 public:
  static const char* const kHelp;

  // `is_needed` says whether the other options leave an INPUT necessary. By default it always is.
  void Declare(Options& options, const std::function<bool()>& is_needed = {});
  // Prints the readers' notes. `target` is the option's value, for C headers.
  Result<NativeMethods> Read(const std::string& target,
                             const decltype(HeaderReader::check)& check = {}) const;
  HeaderOptions& headers() { return headers_; }

 private:
  std::vector<std::string> paths_;
  Selection selection_;
  HeaderOptions headers_;
};

// --entry, --transition and --polls. No two have a value in common, so a value says what it sets.
inline constexpr size_t kOverrideCount = 3;
std::array<Option, kOverrideCount> OverrideOptions();
void ApplyOverride(Profile& profile, std::string_view value);

// --target, --profile and the options that override the profile.
class GeneratorOptions {
 public:
  void Declare(Options& options);
  Result<Generator> Create() const;
  // Refuses any for a triple of mingw, whose natives would take another type than stubs pass.
  Status CheckLongDoubles(std::span<const Method> methods) const;
  const std::string& target() const { return target_; }
  bool names_profile() const { return !profile_.empty(); }
  // The profile's file, if it has one.
  std::vector<std::string> files() const;

 private:
  std::string target_;
  std::string profile_;
  std::array<std::string, kOverrideCount> overrides_;
  bool frame_records_ = false;
  bool sign_returns_ = false;
};

}  // namespace gangway
