// A triple is read into the traits that decide a convention, and a row serves it if the row's own
// triple has the same. So a new target needs nothing here, unless it brings a new word.
#include "triple.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "platform.h"
#include "text.h"

namespace gangway {
namespace {

// In order: of a triple's words, the greatest decides.
enum class System : uint8_t { kUnstated, kBare, kLinux, kAndroid, kBsd, kNetBsd, kApple, kWindows };
// 32-bit ARM's conventions.
enum class Floats : uint8_t { kUnstated, kSoft, kHard };

struct Processor {
  std::string_view words;    // clang knows these...
  std::string_view aliases;  // ...and these stand for the first of them.
  Isa isa;
  Floats floats = Floats::kUnstated;
};

constexpr Processor kProcessors[] = {
    {"i686 i386 i486 i586", "x86 ia32", Isa::kX86},
    {"x86_64 amd64", "x64", Isa::kX86_64},
    {"armv7 arm armv7a armv7l armv8l thumb thumbv7 thumbv7a", "arm32 thumb2 thumbv7neon",
     Isa::kThumb2},
    {"armv7", "armhf armv7hl", Isa::kThumb2, Floats::kHard},
    {"aarch64 arm64", "", Isa::kAarch64},
    {"riscv64", "riscv64gc rv64gc", Isa::kRiscv64},
};

// What may follow the processor, less any version. An unknown word may mean any convention.
struct Environment {
  std::string_view words;
  System system;
  Floats floats = Floats::kUnstated;
};

constexpr Environment kEnvironments[] = {
    {"unknown pc gnu gnullvm musl uclibc ohos simulator", System::kUnstated},
    {"softfp eabi gnueabi musleabi uclibceabi uclibcgnueabi", System::kUnstated, Floats::kSoft},
    {"eabihf gnueabihf musleabihf uclibceabihf uclibcgnueabihf", System::kUnstated, Floats::kHard},
    {"none elf", System::kBare},
    {"linux", System::kLinux},
    {"android", System::kAndroid},
    {"androideabi", System::kAndroid, Floats::kSoft},
    {"freebsd openbsd", System::kBsd},
    {"netbsd", System::kNetBsd},
    {"apple darwin macos macosx ios tvos", System::kApple},
    {"windows win mingw msvc", System::kWindows},
};

// Names that are not triples: Android's for its ABIs, Meson's for a machine, and an alias.
constexpr std::pair<std::string_view, std::string_view> kNicknames[] = {
    {"armeabi-v7a", "armv7a-linux-androideabi"},
    {"arm64-v8a", "aarch64-linux-android"},
    {"arm-linux", "arm"},
    {"armv8", "arm64"},  // In a triple it is 32-bit ARM.
};

std::string_view TakeWord(std::string_view& text, char separator) {
  const std::string_view word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

bool HasWord(std::string_view words, std::string_view word) {
  while (!words.empty()) {
    if (TakeWord(words, ' ') == word) return true;
  }
  return false;
}

struct Traits {
  Isa isa;
  Floats floats;
  System system = System::kUnstated;

  friend bool operator==(const Traits&, const Traits&) = default;
};

// False if the word is unknown, or contradicts another.
bool AddWord(std::string_view word, Traits& traits) {
  word = word.substr(0, word.find_last_not_of("0123456789.") + 1);
  const Environment* const found = std::ranges::find_if(
      kEnvironments, [&](const Environment& each) { return HasWord(each.words, word); });
  if (found == std::end(kEnvironments)) return false;
  if (word == "elf" && traits.system > System::kNetBsd) return false;
  traits.system = std::max(traits.system, found->system);
  if (found->floats == Floats::kUnstated) return true;
  const Floats earlier = std::exchange(traits.floats, found->floats);
  return traits.isa == Isa::kThumb2 && (earlier == Floats::kUnstated || earlier == found->floats);
}

const Processor* FindProcessor(std::string_view word) {
  const Processor* const found = std::ranges::find_if(kProcessors, [&](const Processor& each) {
    return HasWord(each.words, word) || HasWord(each.aliases, word);
  });
  return found == std::end(kProcessors) ? nullptr : found;
}

std::optional<Traits> TraitsOf(std::string_view triple) {
  const Processor* const processor = FindProcessor(TakeWord(triple, '-'));
  if (!processor) return std::nullopt;
  Traits traits = {processor->isa, processor->floats};
  const bool is_alone = triple.empty();
  // Only a vendor may be unknown. It comes first, and a system follows it.
  const bool is_vendor = !is_alone && !AddWord(TakeWord(triple, '-'), traits);
  while (!triple.empty()) {
    if (!AddWord(TakeWord(triple, '-'), traits)) return std::nullopt;
  }
  if (is_vendor && traits.system <= System::kBare) return std::nullopt;
  if (traits.isa == Isa::kThumb2 && traits.floats == Floats::kUnstated) {
    if (is_alone) traits.floats = Floats::kHard;
    if (traits.system == System::kAndroid) traits.floats = Floats::kSoft;
  }
  if (is_alone) traits.system = System::kLinux;
  return traits;
}

std::optional<Target> RowWith(const Traits& traits) {
  for (const Target target : kTargets) {
    if (TraitsOf(PlatformOf(target).triple) == traits) return target;
  }
  return std::nullopt;
}

// Whether an ELF system with no row of its own calls and unwinds as Linux does.
bool FollowsLinux(const Traits& traits) {
  if (traits.system > System::kNetBsd) return false;
  if (traits.system == System::kAndroid) return true;
  switch (traits.isa) {
    case Isa::kX86: return false;  // Stacks are aligned to 4, or structures return in registers.
    case Isa::kThumb2: return traits.system != System::kNetBsd;  // It has no EHABI tables.
    case Isa::kRiscv64: return traits.system > System::kBare;    // Floats go in core registers.
    case Isa::kX86_64:
    case Isa::kAarch64: return traits.system != System::kUnstated;
  }
  return false;
}

// The NDK's headers refuse a triple with no API level, and 21 is the oldest that they serve.
std::string ForAndroid(std::string_view name) {
  std::string_view processors = FindProcessor(TakeWord(name, '-'))->words;
  name.remove_prefix(name.find("android"));
  std::string_view level = TakeWord(name, '-');
  level.remove_prefix(level.find_last_not_of("0123456789.") + 1);
  return std::string(TakeWord(processors, ' '))
      .append("-linux-android")
      .append(level.empty() ? "21" : level);
}

// A short name, such as `aarch64-darwin`, says too little for clang.
std::string ForClang(std::string_view name, System system, Target target) {
  if (system == System::kAndroid) return ForAndroid(name);
  std::string_view processor = TakeWord(name, '-');
  if (HasWord(" linux softfp darwin apple windows", name)) return PlatformOf(target).triple;
  std::string_view known = FindProcessor(processor)->words;
  if (!HasWord(known, processor)) processor = TakeWord(known, ' ');
  return std::string(processor).append("-").append(name);
}

std::optional<Triple> Find(std::string name) {
  if (name.starts_with("x86-64")) name[3] = '_';
  for (const auto& [nickname, meaning] : kNicknames) {
    if (name == nickname) name = meaning;
  }
  const std::optional<Traits> traits = TraitsOf(name);
  if (!traits || name.ends_with('-')) return std::nullopt;
  const auto [isa, floats, system] = *traits;
  const std::optional<Target> own = RowWith(*traits);
  std::optional<Target> target = own;
  if (!own && FollowsLinux(*traits)) target = RowWith({isa, floats, System::kLinux});
  if (!target) return std::nullopt;

  const std::string for_clang = ForClang(name, system, *target);
  const bool is_mingw = system == System::kWindows &&
                        (name.find("mingw") != name.npos || name.find("-gnu") != name.npos);
  const bool has_own_headers = system == System::kApple || system == System::kAndroid;
  return Triple{.target = *target,
                .for_clang = for_clang,
                .needs_sysroot = has_own_headers || (!own && !name.ends_with("-softfp")),
                .has_other_long_double = is_mingw && isa == Isa::kX86_64};
}

}  // namespace

Result<Triple> Triple::Parse(std::string_view name) {
  if (std::optional<Triple> triple = Find(LowerCase(name))) return *std::move(triple);
  std::string message = "unknown target " + Quoted(name) + ": use ";
  for (const Platform& platform : kPlatforms) message.append(platform.name).append(", ");
  return Error{message + "or a triple with exactly the convention of one of them"};
}

Result<Target> ParseTarget(std::string_view name) {
  const Result<Triple> triple = Triple::Parse(name);
  if (!triple) return triple.error();
  return triple->target;
}

}  // namespace gangway
