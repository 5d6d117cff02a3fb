#include "profile_schema.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "text.h"

namespace gangway {
namespace {

constexpr auto kRequired = ProfileField::kRequired;
constexpr auto kMask = ProfileField::kMask;

// In the order of EntryPoint.
constexpr std::array<std::string_view, kEntryPointCount> kEntryPointComments = {
    "For a suspend request.",
    "For lazy local frames and exit hooks.",
    "For an exception, after the native.",
    "For a tagged handle.",
    "For a monitor that cannot be taken inline.",
    "For one that cannot be released inline.",
    "For entry hooks.",
    "For a transition to native that is not inline.",
    "For the transition back.",
    "Before a fast native, if polls are calls.",
    "After it.",
};

ProfileSection TopSection(Profile& p) {
  return {"",
          "",
          {
              {"name", &p.name, "Method tables record it.", kRequired},
              {"entry", &p.entry,
               "How stubs are called: \"c\", \"registers\", \"array\" or \"pointers\"."},
          }};
}

ProfileSection PolicySection(Policy& p) {
  return {
      "policy",
      "How stubs cooperate with the runtime.",
      {
          {"transition", &p.transition,
           "Of a normal native: \"membarrier\", \"fence\", \"cas\" or \"token\"."},
          {"polls", &p.polls, "\"inline\", or through a \"call\" to the runtime."},
          {"local_frames", &p.local_frames,
           "\"lazy\", \"eager\" to push one on every call, or \"none\"."},
          {"spill_preserved", &p.spill_preserved,
           "True if preserved registers may hold references."},
          {"hooks", &p.hooks, "Test hook_mask on entry, and call method_entry."},
          {"frame_records", &p.frame_records, "Link frames by the frame pointer, for profilers."},
          {"sign_returns", &p.sign_returns, "Sign saved return addresses, where the target can."},
          {"references", &p.references, "Natives get \"handles\", or \"raw\" addresses."},
          {"roots", &p.roots, "In the stub's \"frame\", or in the slots of its \"caller\"."},
          {"class_root", &p.class_root, "Copy a static method's class into the frame."},
      }};
}

ProfileSection LayoutSection(const std::string& path, std::string_view comment, Layout& l) {
  return {
      path,
      comment,
      {
          {"reference_size", &l.reference_size, "4 or 8. A narrow one is a zero-extended address."},
          {"lock_word", &l.lock_word,
           "32 bits in an object, 0 when free. Without it, monitors are calls."},
          {"poll_mask", &l.poll_mask, "The flags that send a returning stub to its slow path.",
           kMask},
          {"hook_mask", &l.hook_mask, "The flags that ask for method_entry.", kMask},
          {"runnable_state", &l.runnable_state,
           "The state word while the thread may touch the heap."},
          {"native_state", &l.native_state, "The state word during a normal native."},
          {"handle_tag_mask", &l.handle_tag_mask,
           "A handle with any of these bits goes to decode_handle.", kMask},
          {"returning_state", &l.returning_state,
           "The state word during the suspend check after one."},
          {"stack_bang", &l.stack_bang, "If not 0, stubs first write this far down the stack."},
          {"array_slot_size", &l.array_slot_size,
           "Of the array entry: 4 or 8, negative to run downwards."},
          {"array_wide_slots", &l.array_wide_slots,
           "There, a long or a double always takes two slots."},
      }};
}

ProfileSection ThreadSection(const std::string& path, ThreadLayout& t) {
  return {
      path + ".thread",
      "Byte offsets in a thread, or paths such as \"[thread+8]+16\". Leave out what is not needed.",
      {
          {"flags", &t.flags, "32 bits. With \"cas\" it may be the same word as state."},
          {"state", &t.state, "32 bits."},
          {"exception", &t.exception, "A pointer, null when no exception is pending."},
          {"top_frame", &t.top_frame, "A pointer to the method slot of the running stub, or null."},
          {"jni_env", &t.jni_env, "The JNIEnv that natives receive."},
          {"jni_env_is_pointer", &t.jni_env_is_pointer, "True if jni_env holds a pointer to it."},
          {"self", &t.self, "A pointer to the thread, if it is behind fs or gs."},
          {"lock_id", &t.lock_id, "32 bits, not 0: a lock word that this thread holds once."},
          {"errno_address", &t.errno_address, "A pointer to this thread's errno."},
          {"saved_errno", &t.saved_errno, "32 bits: where an errno method copies it."},
          {"local_cookie", &t.local_cookie, "32 bits: where the current eager local frame starts."},
          {"local_top", &t.local_top, "32 bits: where it ends."},
          {"barrier_flag", &t.barrier_flag, "32 bits, not 0 while classes need read_barrier."},
      }};
}

ProfileSection EntryPointSection(const std::string& path, Layout& layout) {
  ProfileSection section{path + ".entry_points",
                         "Byte offsets in a thread of pointers to the runtime's C functions. "
                         "porting.md has their contracts."};
  for (size_t i = 0; i < kEntryPointCount; ++i) {
    section.fields.push_back(
        {Name(static_cast<EntryPoint>(i)), &layout.entry_points[i], kEntryPointComments[i]});
  }
  section.fields.insert(
      section.fields.end(),
      {{"read_barrier", &layout.read_barrier, "For a class, while barrier_flag is up."},
       {"exception_exit", &layout.exception_exit,
        "Code to jump to after an exception, with no frame."},
       {"critical_detour", &layout.critical_detour,
        "Code that stands in for a critical stub if a flag is up."}});
  return section;
}

ProfileSection StepSection(const std::string& path, StepLayout& s) {
  return {path + ".steps",
          "What normal and fast stubs do besides, such as \"thread+8 = sp\" or \"thread+16 & 1\".",
          {
              {"enter", &s.enter, "Stores, once the frame has its roots."},
              {"poll", &s.poll, "Polls beside the one of flags."},
              {"exit", &s.exit, "Stores, on every way out."},
          }};
}

void AllowPaths(Layout& layout, ProfileSection& section) {
  for (ProfileField& field : section.fields) {
    Offset* const* const offset = std::get_if<Offset*>(&field.value);
    for (size_t i = 0; offset && i < kLayoutFieldCount; ++i) {
      if (*offset != &layout.OffsetOf(static_cast<LayoutField>(i))) continue;
      field.layout = &layout;
      field.layout_field = static_cast<LayoutField>(i);
    }
  }
}

ProfileSection UpcallSection(const std::string& path, UpcallLayout& u) {
  return {
      path + ".upcalls",
      "Byte offsets in a thread that only upcalls use.",
      {
          {"top_upcall", &u.top_upcall, "A pointer to the innermost upcall's frame, or null."},
          {"stack_limit", &u.stack_limit, "The lowest address at which a handler may start."},
          {"stack_overflow", &u.stack_overflow, "The entry point for a stack below that limit."},
          {"uncaught", &u.uncaught, "The entry point for a handler's exception."},
      }};
}

ProfileSection MethodSection(const std::string& path, MethodLayout& m) {
  return {path + ".method",
          "Byte offsets in a method record.",
          {
              {"declaring_class", &m.declaring_class,
               "A reference. Its address is a static native's jclass."},
              {"native", &m.native, "The pointer that stubs call."},
              {"resolve", &m.resolve, "void* (method): finds a native on its first call."},
          }};
}

ProfileSection RegisterSection(Target target, RegisterConvention& c) {
  return {
      "registers." + std::string(Name(target)),
      "How the runtime calls stubs on this target, if entry is \"registers\".",
      {
          {"thread", &c.thread, "A register, or where there are segments \"fs\" or \"gs\".",
           kRequired},
          {"method", &c.method, "The register that holds the method record.", kRequired},
          {"core_arguments", &c.core_arguments, "In order. The receiver is the first argument.",
           kRequired},
          {"float_arguments", &c.float_arguments, "In order. On 32-bit ARM, s registers.",
           kRequired},
          {"preserved", &c.preserved, "What a stub must keep for its caller.", kRequired},
          {"stack_slot_size", &c.stack_slot_size, "4 or 8. A wider value takes two slots.",
           kRequired},
          {"stack_offset", &c.stack_offset, "Of the first slot, from the caller's stack pointer."},
          {"slot_for_each_argument", &c.slot_for_each_argument,
           "Arguments in registers have a slot too."},
          {"even_register_pairs", &c.even_register_pairs,
           "A long starts in an even-numbered register."},
      },
      target};
}

void AddLayout(const std::string& path, std::string_view comment, std::optional<Layout>& layout,
               std::vector<ProfileSection>& sections) {
  if (!layout) return;
  const size_t first = sections.size();
  sections.push_back(LayoutSection(path, comment, *layout));
  sections.push_back(ThreadSection(path, layout->thread));
  sections.push_back(EntryPointSection(path, *layout));
  sections.push_back(MethodSection(path, layout->method));
  sections.push_back(UpcallSection(path, layout->upcalls));
  sections.push_back(StepSection(path, layout->steps));
  for (size_t i = first; i < sections.size(); ++i) AllowPaths(*layout, sections[i]);
}

// Levenshtein's.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string_view Root(std::string_view path) { return path.substr(0, path.find('.')); }

struct KnownKey {
  std::string table;
  std::string key;
};

// Every key and table that a file can have.
std::vector<KnownKey> AllKeys() {
  Profile full{.layout32 = Layout{}, .layout64 = Layout{}};
  for (const Target target : kTargets) full.registers[target];
  std::vector<KnownKey> keys = {{"", "version"}, {"", "registers"}};
  for (const ProfileSection& section : SectionsOf(full)) {
    const std::string& path = section.path;
    const size_t dot = path.rfind('.');
    if (!path.empty())
      keys.push_back({dot == path.npos ? "" : path.substr(0, dot), path.substr(dot + 1)});
    for (const ProfileField& field : section.fields) keys.push_back({path, std::string(field.key)});
  }
  return keys;
}

}  // namespace

// An offset that was put in quotes by mistake would otherwise pass for an address.
Status ProfileField::SetPath(std::string_view text) const {
  constexpr uint64_t kLowestAddress = 1 << 16;
  const Result<FieldPath> parsed = FieldPath::Parse(text);
  if (!parsed) return parsed.error();
  if (parsed->start == FieldPath::Start::kNumber &&
      static_cast<uint64_t>(parsed->first) < kLowestAddress) {
    return Error{
        Quoted(text) + " starts too low for an address: give an offset as a number, not as text",
        ErrorCode::kBadProfile};
  }
  layout->Set(layout_field, *parsed);
  return {};
}

std::vector<ProfileSection> SectionsOf(Profile& profile) {
  std::vector<ProfileSection> sections = {TopSection(profile), PolicySection(profile.policy)};
  AddLayout("layout32", "The runtime's records on 32-bit targets.", profile.layout32, sections);
  AddLayout("layout64", "The runtime's records on 64-bit targets.", profile.layout64, sections);
  for (auto& [target, convention] : profile.registers) {
    sections.push_back(RegisterSection(target, convention));
  }
  return sections;
}

std::string UnknownKeyRemedy(std::string_view path, std::string_view key) {
  const std::string lower = LowerCase(key.substr(0, 64));
  const std::vector<KnownKey> keys = AllKeys();
  std::vector<std::string_view> siblings;
  const KnownKey* elsewhere = nullptr;
  for (const KnownKey& known : keys) {
    if (known.table == path) {
      siblings.push_back(known.key);
    } else if (known.key == lower && (!elsewhere || Root(known.table) == Root(path))) {
      elsewhere = &known;
    }
  }
  const std::string_view nearest = *std::ranges::min_element(
      siblings, {}, [&](std::string_view known) { return EditDistance(lower, known); });
  const size_t distance = EditDistance(lower, nearest);

  // In TOML a key belongs to the nearest header above it, which is easy to overlook.
  if (elsewhere && distance > 1) {
    return elsewhere->table.empty() ? "it belongs at the top level, above the first [table]"
                                    : "it belongs in [" + elsewhere->table + "]";
  }
  if (distance <= std::max<size_t>(2, nearest.size() / 3)) {
    return "did you mean " + Quoted(nearest) + "?";
  }
  std::string remedy = "the nearest is " + Quoted(nearest) + "; use one of ";
  for (const std::string_view& known : siblings) {
    remedy.append(known).append(&known == &siblings.back() ? "" : ", ");
  }
  return remedy;
}

}  // namespace gangway
