#include "common_options.h"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "files/descriptors.h"
#include "profile_file.h"
#include "text.h"

namespace gangway {
namespace {

constexpr std::array kEntries = {Entry::kC, Entry::kRegisters, Entry::kArray, Entry::kPointers};
constexpr std::array kTransitions = {Transition::kMembarrier, Transition::kFence, Transition::kCas};
constexpr std::array kPolls = {Polls::kInline, Polls::kCall};

template <typename Enum, size_t N>
std::optional<Enum> Find(const std::array<Enum, N>& choices, std::string_view name) {
  for (const Enum choice : choices) {
    if (Name(choice) == LowerCase(name)) return choice;
  }
  return std::nullopt;
}

template <typename Enum, size_t N>
Option Override(const std::string& name, const std::string& value,
                const std::array<Enum, N>& choices) {
  std::string names(Name(choices[0]));
  for (size_t i = 1; i < N; ++i) names.append(i + 1 < N ? ", " : " or ").append(Name(choices[i]));
  auto check = [=](std::string_view text) -> Status {
    if (Find(choices, text)) return {};
    return Error{Quoted(text) + " is not " + names};
  };
  return {name, value, "Override the profile: " + names, false, check};
}

Status CheckTarget(std::string_view name) {
  const Result<Triple> target = Triple::Parse(name);
  return target ? Status() : target.error();
}

Status CheckProfile(std::string_view name) {
  return name.empty() ? Error{"the name is empty"} : Status();
}

std::string TargetHelp() {
  std::string help;
  for (const Target target : kTargets) help.append(Name(target)).append(", ");
  return help + "or a triple (default: " GANGWAY_DEFAULT_TARGET ")";
}

Result<Triple> ChosenTriple(const std::string& name) {
  Result<Triple> triple = Triple::Parse(name.empty() ? GANGWAY_DEFAULT_TARGET : name);
  if (!triple) return ErrorIn("this machine needs --target", triple.error());
  return triple;
}

// Opening /dev/stdin would find what stands in for a closed one, and read it as an empty list.
Status CheckNotClosed(const std::string& path) {
  const Result<LinkEnd> end = FollowLinks(path);
  if (!end || !end->own_descriptor || IsOpenFor(O_RDONLY, *end->own_descriptor)) return {};
  return ErrnoError(OneLine(path) + ": cannot read it", EBADF);
}

}  // namespace

const char* const InputOptions::kHelp =
    R"(An INPUT is a class or dex file, a jar, jmod, apk or aar, a folder, a C header (FILE.h,
or '<FILE.h>' to search for it), a list of methods, or `-` for standard input.
A list has one method, C function or upcall a line:
  static fast java/lang/StrictMath.sin(D)D
  c div(i32, i32) -> {i32, i32}
  upcall compare(ptr, ptr) -> i32

A PATTERN is `class`, `class.name`, `class.name(descriptor)` or a C function's name, where
`*` stands for any text and `?` for one character. Options that take one may be repeated.)";

void InputOptions::Declare(Options& options, const std::function<bool()>& is_needed) {
  options.Add({"INPUT", "", "Where the native methods are declared", !is_needed}, paths_);
  if (is_needed) options.RequireIf("INPUT", is_needed);
  options.Add({"--include", "PATTERN", "Take only the methods that match"}, selection_.include);
  options.Add({"--exclude", "PATTERN", "Leave out the methods that match"}, selection_.exclude);
  options.Add({"--fast", "PATTERN", "Make normal methods fast"}, selection_.fast);
  options.Add({"--critical", "PATTERN", "Make normal methods critical"}, selection_.critical);
  options.Add({"--errno", "PATTERN", "Capture errno after these natives"},
              selection_.capture_errno);
  options.Add({"-I", "FOLDER", "Where C headers are searched for"}, headers_.include_folders);
  options.Add({"-D", "MACRO[=VALUE]", "Define a macro for C headers"}, headers_.macros);
  options.Add({"--sysroot", "FOLDER", "The root of the target's C headers"}, headers_.sysroot);
  options.Add({"--clang-arg", "ARG", "Any other argument for clang"}, headers_.clang_arguments);
  options.Add({"--all-headers", "", "Take the functions of all that a C header includes"},
              headers_.owns_all);
}

void DeclareTarget(Options& options, const std::string& purpose, std::string& target) {
  options.Add({"--target", "T", purpose + TargetHelp(), false, CheckTarget}, target);
}

Result<NativeMethods> InputOptions::Read(const std::string& target,
                                         const decltype(HeaderReader::check)& check) const {
  if (paths_.empty()) return NativeMethods();
  for (const std::string& path : paths_) {
    if (Status status = CheckNotClosed(path); !status) return status.error();
  }
  const auto read_header = [&](const std::string& input) -> Result<HeaderContents> {
    const Result<Triple> chosen = ChosenTriple(target);
    if (!chosen) return chosen.error();
    return ReadCHeader(input, *chosen, headers_);
  };
  Result<NativeMethods> natives = ReadMethods(paths_, selection_, {}, {read_header, check});
  if (natives) {
    for (const std::string& note : natives->notes) PrintMessage(note);
  }
  return natives;
}

std::array<Option, kOverrideCount> OverrideOptions() {
  return {Override("--entry", "ENTRY", kEntries), Override("--transition", "POLICY", kTransitions),
          Override("--polls", "POLICY", kPolls)};
}

void ApplyOverride(Profile& profile, std::string_view value) {
  Policy& policy = profile.policy;
  profile.entry = Find(kEntries, value).value_or(profile.entry);
  policy.transition = Find(kTransitions, value).value_or(policy.transition);
  policy.polls = Find(kPolls, value).value_or(policy.polls);
}

void GeneratorOptions::Declare(Options& options) {
  DeclareTarget(options, "", target_);
  options.Add({"--profile", "P", "plain, host (the default), host-jit, art-like, or a file", false,
               CheckProfile},
              profile_);
  for (size_t i = 0; i < kOverrideCount; ++i) options.Add(OverrideOptions()[i], overrides_[i]);
  options.Add({"--frame-records", "", "Link frames into the frame pointer's chain, for profilers"},
              frame_records_);
  options.Add({"--sign-returns", "", "Sign return addresses, on a target that can"}, sign_returns_);
}

Result<Generator> GeneratorOptions::Create() const {
  const Result<Triple> triple = ChosenTriple(target_);
  if (!triple) return triple.error();
  Result<Profile> profile = LoadProfile(names_profile() ? profile_ : "host");
  if (!profile) return profile.error();
  for (const std::string& value : overrides_) ApplyOverride(*profile, value);
  Policy& policy = profile->policy;
  policy.frame_records |= frame_records_;
  policy.sign_returns |= sign_returns_;
  return Generator::Create(*profile, triple->target);
}

Status GeneratorOptions::CheckLongDoubles(std::span<const Method> methods) const {
  const Result<Triple> triple = ChosenTriple(target_);
  if (!triple || !triple->has_other_long_double) return {};
  for (const Method& method : methods) {
    if (method.class_name.empty() && method.descriptor.find("longdouble") != std::string::npos) {
      return Error{Quoted(ToString(method)) + " has a long double, and mingw's is not that of " +
                   std::string(Name(triple->target))};
    }
  }
  return {};
}

std::vector<std::string> GeneratorOptions::files() const {
  if (!names_profile() || IsBundledProfile(profile_)) return {};
  return {profile_};
}

}  // namespace gangway
