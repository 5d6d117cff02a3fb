// Package gangway: the stored profiles, and today's bundled ones, give the stubs of release 0.1.0.
// Each `new_` table is what today's command makes of the stored list and profile file.
#include <gangway/generator.h>
#include <gangway/host_target.h>
#include <gangway/method_table.h>
// After today's headers, so that the old ones get the method table's records from those.
#include <old_array.h>
#include <old_art.h>
#include <old_c.h>
#include <old_jit.h>
#include <old_written.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "check.h"

using namespace gangway;

extern "C" {
extern const gangway_table new_c_table, new_array_table, new_jit_table, new_art_table,
    new_written_table, new_softfp_table, old_softfp_table;

// old_c.o names these, and nothing here calls them.
void Java_old_Box_add() {}
void Java_old_Box_fail() {}
void Java_old_Box_mix() {}
void Java_old_Box_raise() {}
void Java_old_Box_swap() {}
void Java_old_Box_wait() {}
}

namespace {

std::span<const uint8_t> Bytes(gangway_code code, size_t size) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(code) - IsThumb(kHostTarget);
  return {reinterpret_cast<const uint8_t*>(address), size};
}

FrameMap FrameOf(const gangway_stub& s) {
  return {s.root_count,    s.result_offset,     s.caller_offset,
          s.return_offset, s.spilled_registers, s.spill_offset};
}

CodeBlob BlobOf(const gangway_stub& stub) {
  const std::span<const uint8_t> code = Bytes(stub.code, stub.code_size);
  CodeBlob blob = {.code = {code.begin(), code.end()}, .frame = FrameOf(stub)};
  for (const gangway_safepoint& call : std::span(stub.safepoints, stub.safepoint_count)) {
    blob.safepoints.push_back({call.return_offset, static_cast<ResultState>(call.result)});
  }
  return blob;
}

// x86's inline fence has become another instruction, so those stubs keep only their frames.
void SameTables(const gangway_table& old, const gangway_table& now, bool fences_inline = false) {
  const bool is_x86 = kHostTarget == Target::kX86 || kHostTarget == Target::kX86_64;
  CHECK(old.magic == now.magic && old.version == now.version && old.target == now.target);
  CHECK(old.entry == now.entry && old.transition == now.transition);
  CHECK(old.reference_size == now.reference_size && old.fingerprint == now.fingerprint);
  CHECK(std::string_view(old.strings + old.profile_name) == now.strings + now.profile_name);
  CHECK(old.method_count == now.method_count && old.method_count >= 5);
  for (uint32_t i = 0; i < old.method_count; ++i) {
    const gangway_method& a = old.methods[i];
    const gangway_method& b = now.methods[i];
    for (const auto text :
         {&gangway_method::class_name, &gangway_method::name, &gangway_method::descriptor,
          &gangway_method::jni_short_name, &gangway_method::jni_long_name}) {
      CHECK(std::string_view(old.strings + a.*text) == now.strings + b.*text);
    }
    CHECK(a.kind == b.kind && a.flags == b.flags);
    CHECK(FrameOf(old.stubs[a.stub]) == FrameOf(now.stubs[b.stub]));
    const bool has_new_fence = is_x86 && fences_inline && a.kind == GANGWAY_KIND_NORMAL;
    CHECK((BlobOf(old.stubs[a.stub]) == BlobOf(now.stubs[b.stub])) != has_new_fence);
    CHECK(!old.stubs[a.stub].binder == !now.stubs[b.stub].binder);
  }
}

void SameAsBundled(const gangway_table& old, Polls polls = Polls::kInline) {
  Profile profile = MUST(BundledProfile(old.strings + old.profile_name));
  profile.entry = static_cast<Entry>(old.entry);
  profile.policy.transition = static_cast<Transition>(old.transition);
  profile.policy.polls = polls;
  const Generator generator = MUST(Generator::Create(profile, static_cast<Target>(old.target)));
  CHECK(Fingerprint(generator.layout(), profile.policy) == old.fingerprint);
  for (const gangway_method& method : std::span(old.methods, old.method_count)) {
    const Modifiers modifiers = {
        static_cast<Kind>(method.kind), (method.flags & GANGWAY_STATIC) != 0,
        (method.flags & GANGWAY_SYNCHRONIZED) != 0, (method.flags & GANGWAY_CAPTURES_ERRNO) != 0};
    const Shape shape = MUST(Shape::Of(old.strings + method.descriptor, modifiers));
    const CodeBlob then = BlobOf(old.stubs[method.stub]);
    const CodeBlob now = MUST(generator.Stub(shape));
    CHECK(then.code == now.code && then.frame == now.frame && then.safepoints == now.safepoints);
    const CodeBlob binder = MUST(generator.Binder(shape));
    CHECK(
        std::ranges::equal(Bytes(old.stubs[method.stub].binder, binder.code.size()), binder.code));
  }
}

}  // namespace

int main() {
  SameTables(old_c_table, new_c_table);
  SameTables(old_array_table, new_array_table);
  SameTables(old_jit_table, new_jit_table);
  SameTables(old_art_table, new_art_table);
  SameTables(old_written_table, new_written_table, /*fences_inline=*/true);
  SameAsBundled(old_c_table);
  SameAsBundled(old_array_table);
  SameAsBundled(old_jit_table, Polls::kCall);
  SameAsBundled(old_art_table);
#ifdef __arm__
  SameTables(old_softfp_table, new_softfp_table);
  SameAsBundled(old_softfp_table);
#endif
}
