#include "generated_loops.h"

#include <sys/mman.h>

#include <array>
#include <cstring>

#include <gangway/generator.h>
#include <gangway/host_target.h>

#include "../../tests/support/segment_base.h"
#include "art_like_stubs.h"
#include "loop_builder.h"

namespace gangway::bench {
namespace {

using Slots = std::array<void*, LoopBuilder::kSlotCount>;

// Ints are constants, as they are in the compiled loops.
std::vector<Place> ArgumentPlaces(const Shape& shape, const LoopBuilder& loop) {
  std::vector<Place> places;
  if (!shape.modifiers().is_static) places.push_back(Place::Slot(loop.slot_offset(0)));
  int number = 0;
  for (const CType& parameter : shape.parameters()) {
    const Type type = JavaType(parameter);
    ++number;
    places.push_back(type == Type::kInt ? Place::Constant(number)
                                        : Place::Slot(loop.slot_offset(number)));
  }
  return places;
}

// Just enough of a runtime for calls that take no slow path. It lies in the first 4 GB, because
// its references are 32 bits wide.
struct ArtLikeRuntime {
  static ArtLikeRuntime& Create(const Layout& layout, gangway_code native) {
    static uintptr_t hint = 0x20000000;
    void* page = mmap(reinterpret_cast<void*>(hint += 0x10000), sizeof(ArtLikeRuntime),
                      PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || uint64_t{reinterpret_cast<uintptr_t>(page)} >> 32 != 0) {
      throw std::runtime_error("no memory is free in the first 4 GB");
    }
    auto& runtime = *new (page) ArtLikeRuntime();
    Set(runtime.thread, layout.thread.self, page);
    Set(runtime.thread, layout.thread.jni_env, page);
    Set(runtime.thread, layout.thread.lock_id, uint32_t{1});
    Set(runtime.method, layout.method.native, native);
    Set(runtime.method, layout.method.declaring_class,
        static_cast<uint32_t>(reinterpret_cast<uintptr_t>(&runtime.object)));
    return runtime;
  }

  using Record = std::array<std::byte, 256>;

  template <typename T>
  static void Set(Record& record, const Offset& field, T value) {
    std::memcpy(&record[field.value()], &value, sizeof value);
  }

  Record thread;
  Record method;
  Record object;
};

gangway_code ArtLikeStub(const Method& method) {
  const gangway_table& table = art_like_table;
  for (const gangway_method& row : std::span(table.methods, table.method_count)) {
    if (method.name == table.strings + row.name) return table.stubs[row.stub].code;
  }
  throw std::runtime_error("no art-like stub for " + method.name);
}

}  // namespace

Loop InlineLoop(const Call& call) {
  const Generator generator =
      Must(Generator::Create(Must(BundledProfile("host-jit")), kHostTarget));
  const RegisterConvention& registers = generator.profile().registers.at(kHostTarget);
  LoopBuilder builder(registers.thread, registers.preserved,
                      generator.FragmentFrameSize(call.shape()));
  const CallSite site{.thread = registers.thread,
                      .method = Place::In(builder.method()),
                      .arguments = ArgumentPlaces(call.shape(), builder),
                      .free_registers = builder.free_registers()};
  const GeneratedLoop loop = builder.AroundFragment(Must(generator.Inline(call.shape(), site)));
  Slots slots{};
  std::copy_n(call.roots, 1 + kArgumentCount, slots.begin());
  return [loop, call, slots](size_t count) { loop(count, &call.thread, &call.stub, slots.data()); };
}

Loop ArtLikeLoop(const Call& call) {
  const StubContext context(Must(BundledProfile("art-like")), kHostTarget, HostBackend());
  const Shape& description = call.shape();
  const RuntimeSide entry = LayOutStub(context, description).runtime;
  const auto thread = context.registers->thread;
  LoopBuilder builder(thread, entry.preserved, context.registers->stack_offset + entry.stack.size);
  constexpr int kCodeSlot = LoopBuilder::kSlotCount - 1;
  const GeneratedLoop loop =
      builder.AroundStub(entry, ArgumentPlaces(call.shape(), builder), kCodeSlot);

  ArtLikeRuntime& runtime = ArtLikeRuntime::Create(context.layout, call.native);
  Slots slots;
  slots.fill(&runtime.object);
  slots[kCodeSlot] = reinterpret_cast<void*>(ArtLikeStub(call.stub.method()));
  return [loop, thread, slots, &runtime](size_t count) {
    if (const auto* segment = std::get_if<Segment>(&thread)) {
      test::SetSegmentBase(*segment, reinterpret_cast<uintptr_t>(&runtime.thread));
    }
    loop(count, &runtime.thread, &runtime.method, slots.data());
  };
}

}  // namespace gangway::bench
