// Fails each allocation of each public function in turn, and checks that it says so and frees every
// block just once. every_function_test.py sees that no function is left out.
#include <gangway/c_api.h>
#include <gangway/cached_callback.h>
#include <gangway/value_profile.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <new>

#include "machine.h"

namespace {

// A freed block keeps its header until the run ends, so a second free is always seen.
struct alignas(std::max_align_t) BlockHeader {
  BlockHeader* next_freed;
  bool is_freed;
};

struct {
  size_t allocations = 0;
  size_t first_failure = 0;
  size_t last_failure = 0;
  int live_blocks = 0;
  int second_frees = 0;
  BlockHeader* freed = nullptr;
} heap;

void CountOrFail() {
  ++heap.allocations;
  if (heap.allocations >= heap.first_failure && heap.allocations <= heap.last_failure) {
    throw std::bad_alloc();
  }
  ++heap.live_blocks;
}

}  // namespace

[[gnu::noinline]] void* operator new(size_t size) {
  CountOrFail();
  return new (std::malloc(sizeof(BlockHeader) + size)) BlockHeader{} + 1;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  if (!memory) return;
  BlockHeader& header = static_cast<BlockHeader*>(memory)[-1];
  if (std::exchange(header.is_freed, true)) return void(++heap.second_frees);
  header.next_freed = std::exchange(heap.freed, &header);
  --heap.live_blocks;
}

[[gnu::noinline]] void* operator new(size_t size, std::align_val_t alignment) {
  CountOrFail();
  return std::aligned_alloc(static_cast<size_t>(alignment), size);
}

[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept {
  --heap.live_blocks;
  std::free(memory);
}

void operator delete(void* memory, size_t) noexcept { operator delete(memory); }
void operator delete(void* memory, size_t, std::align_val_t alignment) noexcept {
  operator delete(memory, alignment);
}

namespace gangway {
namespace {

// `run` makes all that it uses. It may throw std::bad_alloc, or a BadResultAccess that says so.
void FailEachAllocation(const auto& run) {
  run();  // For static variables.
  for (size_t n = 1;; ++n) {
    for (const size_t last : {n, SIZE_MAX}) {
      heap.allocations = heap.live_blocks = 0;
      heap.first_failure = n;
      heap.last_failure = last;
      bool has_failed = true;
      ErrorCode code = ErrorCode::kOutOfMemory;
      try {
        run();
        has_failed = false;
      } catch (const BadResultAccess& failure) {
        code = failure.code();
      } catch (const std::bad_alloc&) {
      }
      heap.last_failure = 0;
      const auto after = heap;
      while (heap.freed) std::free(std::exchange(heap.freed, heap.freed->next_freed));
      SCOPED_TRACE(testing::Message() << "allocations " << n << " to " << last << " fail");
      ASSERT_EQ(after.second_frees, 0);
      ASSERT_EQ(after.live_blocks, 0);
      ASSERT_EQ(code, ErrorCode::kOutOfMemory);
      if (after.allocations >= n) continue;
      ASSERT_FALSE(has_failed);
      return;
    }
  }
}

// Unlike std::bad_alloc, this is not taken for a failure that is allowed.
struct EscapedIntoC {};

// Turns a C function's failure into an exception.
template <typename Result, typename... Parameters>
Result C(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  Result result{};
  try {
    result = function(arguments...);
  } catch (...) {
    throw EscapedIntoC();
  }
  if (result) return result;
  if (gangway_error_code() == GANGWAY_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  throw std::runtime_error(gangway_error());
}

template <typename T, typename Free>
std::unique_ptr<T, Free> Own(T* object, Free free) {
  return {object, free};
}

void Text(char* text) { gangway_text_free(text); }
void Check(const Status& status) {
  if (!status) throw BadResultAccess(status.error());
}

// A call must not be optimised away.
void Use(const auto&... values) {
  for (const void* value : {static_cast<const void*>(&values)...}) {
    asm volatile("" : : "r"(value) : "memory");
  }
}

auto NewProfile() { return Own(C(gangway_profile_new, "host"), gangway_profile_free); }
auto NewGenerator() {
  return Own(C(gangway_generator_new_host, NewProfile().get()), gangway_generator_free);
}
auto NewShape(const char* line) { return Own(C(gangway_shape_new, line), gangway_shape_free); }
Generator HostGenerator(std::string_view profile = "host") {
  return *Generator::CreateForHost(*BundledProfile(profile));
}

constexpr std::array kLines = {"synchronized (Ljava/lang/String;I)Ljava/lang/Object;",
                               "c errno ({f64, union {i8[3], ptr}}, i32) -> {i64, i64, i64}",
                               "upcall ({f32, i64}, ptr) -> f64"};

constexpr std::string_view kPath = "[[thread+1024]+2048]+16";
constexpr std::string_view kStep = "[thread+1024]+4096 = [method+16]+8";

void Nothing() {}

TEST(CApi, Profiles) {
  FailEachAllocation([] {
    const auto profile = Own(C(gangway_profile_copy, NewProfile().get()), gangway_profile_free);
    int64_t number = 0;
    C(gangway_profile_set_text, profile.get(), "policy.transition", "fence");
    C(gangway_profile_get_number, profile.get(), "layout64.thread.flags", &number);
    C(gangway_profile_set_number, profile.get(), "layout64.thread.flags", number);
    Text(C(gangway_profile_get_text, profile.get(), "policy.transition"));
    C(gangway_profile_unset, profile.get(), "layout64.method.resolve");
    Use(gangway_version());
  });
  FailEachAllocation([] { Text(C(gangway_profile_keys, NewProfile().get())); });
}

#if HAS_PROFILE_FILES
TEST(CApi, ProfileFiles) {
  const auto plain = Own(gangway_profile_new("plain"), gangway_profile_free);
  const auto text = Own(gangway_profile_to_toml(plain.get()), gangway_text_free);
  const std::string path = testing::TempDir() + "gangway-" + std::to_string(getpid()) + ".toml";
  std::ofstream(path) << text.get();
  FailEachAllocation([&] { Text(C(gangway_profile_to_toml, plain.get())); });
  FailEachAllocation([&] { gangway_profile_free(C(gangway_profile_parse, text.get())); });
  FailEachAllocation([&] { gangway_profile_free(C(gangway_profile_load, path.c_str())); });
  std::remove(path.c_str());
}
#else
TEST(CApi, ProfileFiles) {
  EXPECT_FALSE(gangway_profile_to_toml(nullptr) || gangway_profile_parse("") ||
               gangway_profile_load(""));
}
#endif

TEST(CApi, GeneratorsShapesAndTypes) {
  FailEachAllocation([] {
    const auto generator =
        Own(C(gangway_generator_new, NewProfile().get(), nullptr), gangway_generator_free);
    C(gangway_generator_target, generator.get());
    C(gangway_generator_fingerprint, generator.get());
    C(gangway_generator_upcall_fingerprint, generator.get());
    C(gangway_generator_array_fingerprint, generator.get());
    gangway_type_layout_free(C(gangway_type_layout_new, generator.get(), "{u8, {f32[2], ptr}}"));
  });
  for (const char* line : kLines) {
    FailEachAllocation([&] {
      const auto shape = NewShape(line);
      Text(C(gangway_shape_name, shape.get()));
      C(gangway_shape_argument_count, shape.get());
      Text(C(gangway_shape_argument_type, shape.get(), 0));
      Text(C(gangway_shape_result_type, shape.get()));
      Text(C(gangway_shape_describe_placement, NewGenerator().get(), shape.get()));
    });
    FailEachAllocation([&] {
      const auto generator = NewGenerator();
      const auto stub = Own(C(gangway_shape_generate, generator.get(), NewShape(line).get()),
                            gangway_compiled_free);
      const gangway_function function = {
          .size = stub->stub.code_size, .unwind = stub->unwind, .unwind_count = stub->unwind_count};
      std::array<uint8_t, 1024> table{};
      const gangway_unwind_home home = {table.data(), table.size()};
      C(gangway_unwind_table, generator.get(), &function, &home);
    });
  }
}

TEST(CApi, Fragments) {
  const std::string thread_name = Name(kHostTarget, tiny::kThread);
  for (const char* line : {kLines[0], kLines[1]}) {
    FailEachAllocation([&] {
      const auto generator = NewGenerator();
      const auto shape = NewShape(line);
      int32_t size = 0;
      gangway_register thread{};
      C(gangway_fragment_frame_size, generator.get(), shape.get(), &size);
      C(gangway_register_parse, generator.get(), thread_name.c_str(), &thread);
      Use(gangway_place_register(thread), gangway_place_pair(thread, thread));
      const bool is_c = std::string_view(line).starts_with("c ");
      const std::array arguments = {(is_c ? gangway_place_slot_address : gangway_place_slot)(size),
                                    gangway_place_slot(size + 16), gangway_place_constant(3)};
      const gangway_call_site site = {
          .thread = thread_name.c_str(),
          .method = gangway_place_constant(4096),
          .arguments = arguments.data(),
          .argument_count = gangway_shape_argument_count(shape.get()),
          .result = (is_c ? gangway_place_slot_address : gangway_place_slot)(size + 24),
          .free_registers = tiny::kFreeRegisters.bits()};
      const auto fragment =
          Own(C(gangway_fragment_new, generator.get(), shape.get(), &site), gangway_fragment_free);
      std::array<uint8_t, 2048> bytes{};
      const gangway_fragment_home home = {bytes.data(), &bytes[1024], 0, 1024};
      C(gangway_fragment_copy, fragment.get(), &home);
    });
  }
}

TEST(CApi, CachesAndCallbacks) {
  FailEachAllocation([] {
    gangway_cache_free(C(gangway_cache_new_near, nullptr, 4096, "enforce_bti"));
    const auto cache = Own(C(gangway_cache_new, 1 << 16, GANGWAY_CACHE_GDB), gangway_cache_free);
    const auto generator = NewGenerator();
    const auto compile = [&](const char* line) {
      return Own(C(gangway_shape_compile, cache.get(), generator.get(), NewShape(line).get()),
                 gangway_compiled_free);
    };
    compile("static ()V");
    gangway_compiled_free(C(gangway_shape_bind, cache.get(), generator.get(),
                            NewShape("c critical ()").get(), nullptr, Nothing));
    const auto callback = Own(C(gangway_callback_new, cache.get()), gangway_callback_free);
    const gangway_callback target = {.handler = Nothing};
    C(gangway_callback_aim, callback.get(), compile("upcall critical ()").get(), &target);
    C(gangway_callback_entry, callback.get());
    C(gangway_callback_record, callback.get());
    const gangway_unwind_event event = {.value = 16};
    const gangway_function function = {.size = 8, .unwind = &event, .unwind_count = 1};
    gangway_compiled_free(C(
        gangway_cache_install, cache.get(), &function,
        [](void*, uint8_t*, uintptr_t) { return true; }, nullptr));
    gangway_cache_statistics statistics;
    C(gangway_cache_get_statistics, cache.get(), &statistics);
    Use(gangway_cache_trim(cache.get()), gangway_cache_trim_callbacks(cache.get()));
  });
}

TEST(CxxApi, TypesAndShapes) {
  FailEachAllocation([] {
    const CType inner =
        *CType::Union({*CType::Array(CScalar::kU8, 3), *CType::Parse("{f32, ptr}")});
    const CType type =
        *CType::Struct({*CType::Struct({inner, CTypeOf(Type::kInt)}, {.is_packed = true}), inner});
    Use(type.AlignmentOn(kHostTarget), type.SizeOn(kHostTarget), type.OffsetsOn(kHostTarget),
        type.count(), type.members(), ToString(type), JavaType(CScalar::kI32));
    const CType rare =
        *CType::Struct({*CType::BitField(CScalar::kU8, 3), *CType::Complex(CScalar::kF128),
                        *CType::Aligned(*CType::Vector(CScalar::kF32, 4), 32)});
    Use(rare.BitOffsetsOn(kHostTarget), rare.CheckOn(Target::kArm), rare.attributes(),
        Shape::Of({rare})->CheckOn(Target::kArm), Name(CConvention::kMsAbi));
  });
  FailEachAllocation([] {
    const CSignature signature = *CSignature::Parse("({f64[2]}, ptr, ..., i32) -> {i8, i64}");
    const Method method = {"java/lang/StringBuilder", "appendEverything", "(Ljava/lang/String;)V"};
    Use(Name(*Shape::Of(signature)), ToString(signature), Shape::Of(method)->root_count(),
        *Shape::Of(method.descriptor, {}), ToString(method), JniShortName(method),
        JniLongName(method));
    const Shape arrays = *Shape::Parse("static critical ([B)V");
    Use(arrays.element_type(0), arrays.widest_element());
  });
}

TEST(CxxApi, ProfilesAndNames) {
  FailEachAllocation([] {
    const Profile profile = *BundledProfile(BundledProfileNames().back());
    Layout layout = Generator::Create(*BundledProfile("art-like"), kHostTarget)->layout();
    layout.Set(LayoutField::kSuspend, *FieldPath::Parse(kPath));
    StubSteps steps = *StubSteps::Parse(kStep);
    Check(steps.Add(*StubStep::Parse(kStep)));
    Use(ToString(layout.Find(LayoutField::kSuspend)), ToString(steps),
        ToString(*StubStep::Parse(kStep)), Fingerprint(layout, profile.policy),
        UpcallFingerprint(layout, profile.policy), ArrayFingerprint(layout, profile.policy));
    Use(Name(CScalar()), Name(Entry()), Name(Kind()), Name(LayoutField::kSuspend),
        Name(LocalFrames()), Name(Polls()), Name(ReferenceForm()), Name(RootHome()),
        Name(Transition()), *ParseTarget(Name(kHostTarget)),
        *ParseRegister(kHostTarget, Name(kHostTarget, tiny::kThread)));
  });
}

// The backends that are built each have their own allocations.
TEST(CxxApi, Generators) {
  for (const Target target : kTargets) {
    const Profile profile = *BundledProfile("host-jit");
    if (!Generator::Create(profile, target)) continue;
    for (const char* line : kLines) {
      const Shape shape = *Shape::Parse(line);
      FailEachAllocation([&] { Use(*Generator::Create(profile, target)->Stub(shape)); });
    }
  }
  const Shape shape = *Shape::Parse("static (I)V");
  FailEachAllocation([&] {
    const Generator generator = HostGenerator("host-jit");
    Use(generator.profile(), generator.target(), *generator.BoundStub(shape, 4096),
        *generator.StubWithPhases(shape), *generator.Binder(shape),
        *generator.DescribePlacement(shape), generator.LendStub(shape, [](const CodeBlob&) {}));
  });
  Profile plain = *BundledProfile("plain");
  plain.entry = Entry::kPointers;
  const Generator of_pointers = *Generator::CreateForHost(plain);
  FailEachAllocation([&] { Use(*of_pointers.Generic()); });
}

TEST(CxxApi, Fragments) {
  const Shape shape = *Shape::Parse("static (II)V");
  CallSite site = {.thread = tiny::kThread,
                   .method = Place::Constant(4096),
                   .arguments = {Place::In(tiny::kValue), Place::In(tiny::kOther)},
                   .free_registers = tiny::kFreeRegisters,
                   .has_exception_exit = true};
  site.specialization = {.native = 8192, .arguments = {{0, 7}}, .shared_stub = 12288};
  FailEachAllocation([&] {
    const Generator generator = HostGenerator();
    Fragment fragment = *generator.Inline(shape, site);
    std::vector<uint8_t> main = fragment.main;
    std::vector<uint8_t> slow = fragment.slow;
    Check(fragment.CopyTo(main, slow, {.slow = 1024, .exception_exit = 2048}));
    Use(generator.FragmentFrameSize(shape),
        PatchBranch(fragment.relocations.at(0).form, main.data(), 8));
  });
}

// A generator that has run out of memory gives the same code afterwards.
TEST(CxxApi, AGeneratorRecovers) {
  for (const char* line : kLines) {
    const Shape shape = *Shape::Parse(line);
    const CodeBlob expected = *HostGenerator().Stub(shape);
    FailEachAllocation([&] {
      const Generator generator = HostGenerator();
      try {
        Use(*generator.Stub(shape));
      } catch (const std::bad_alloc&) {
        heap.last_failure = 0;
        EXPECT_EQ(*generator.Stub(shape), expected);
      }
    });
  }
}

TEST(CxxApi, CachesAndCallbacks) {
  const Shape shape = *Shape::Parse("static (I)V");
  const Shape upcall = *Shape::Parse("upcall critical ()");
  FailEachAllocation([&] {
    const Generator generator = HostGenerator();
    CodeCache cache = *CodeCache::Create({.limit = 1 << 16});
    const Code stub = *cache.Stub(generator, shape);
    Use(Code(stub), stub.bytes(), stub.frame(), stub.safepoints(), *cache.Binder(generator, shape),
        *cache.Install({.size = 8}, [](auto, auto) { return Status(); }));
    const Code entry = *cache.Stub(generator, upcall);
    Check(CachedCallback::Reserve(cache)->Aim(entry, {Nothing}));
    Use(CachedCallback::Create(cache, entry, {Nothing})->record(), cache.statistics(), cache.Trim(),
        cache.TrimCallbacks());
  });
}

TEST(CxxApi, ValueProfiles) {
  Check(SetProfilingEnabled(IsProfilingEnabled()));
  const auto new_root = [](void* object) { return std::make_shared<void* const>(object); };
  FailEachAllocation([&] {
    for (const auto& profile :
         {ValueProfile::CreateClassProfile([](void* object) { return object; }),
          ValueProfile::CreateIdentityProfile(new_root), ValueProfile::CreateEqualityProfile(),
          ValueProfile::CreateEqualityProfile(std::equal_to(), new_root)}) {
      profile->RecordAddress(&heap);
      Use(profile->state(), profile->value());
    }
  });
}

}  // namespace
}  // namespace gangway
