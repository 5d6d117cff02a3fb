#include "stub_context.h"

#include <algorithm>

#include "profile/profile_check.h"
#include "text.h"
#include "workbench.h"

namespace gangway {
namespace {

const std::optional<Layout>& LayoutFor(const Profile& profile, Target target) {
  return PointerSize(target) == 8 ? profile.layout64 : profile.layout32;
}

Convention EntryConvention(const NativeAbi& abi, const RegisterConvention* registers) {
  if (!registers) return abi.c;
  return {.target = abi.c.target,
          .name = CConvention::kDefault,
          .family = &kByAddressFamily,
          .follows_clang = false,
          .core_arguments = registers->core_arguments,
          .float_arguments = registers->float_arguments,
          .vector_arguments = {},
          .floats = FloatArguments::kFloatRegisters,
          .order =
              registers->even_register_pairs ? RegisterOrder::kEvenPairs : RegisterOrder::kNextFree,
          .widens_integers = false,
          .stack_slot_size = registers->stack_slot_size,
          .stack_offset = registers->stack_offset,
          .shadow_space = 0,
          .natural_stack_alignment = false,
          .slot_for_each_argument = registers->slot_for_each_argument,
          .core_results = abi.c.core_results,
          .float_result = FloatResult::kRegister,
          .float_result_register = abi.c.float_result_register,
          .result_address = {},
          .result_address_use = ResultAddressUse::kForgets,
          .variadic = nullptr,
          .variadic_arguments = VariadicArguments::kAsFixed,
          .vector_count = {}};
}

uint64_t FieldsOf(const Layout& layout) {
  static_assert(kLayoutFieldCount <= 64);
  uint64_t fields = 0;
  for (size_t i = 0; i < kLayoutFieldCount; ++i) {
    fields |= uint64_t{layout.Has(static_cast<LayoutField>(i))} << i;
  }
  return fields;
}

bool PublishesFrame(const Layout& layout) {
  using Start = FieldPath::Start;
  return layout.Has(LayoutField::kTopFrame) ||
         std::ranges::any_of(layout.steps.enter, [](const StubStep& step) {
           const Start start = step.value.start;
           return start == Start::kFrame || start == Start::kStackPointer ||
                  start == Start::kCaller;
         });
}

Error ProfileError(const Profile& profile, const std::string& rest) {
  return {"profile " + Quoted(profile.name) + rest, ErrorCode::kBadProfile};
}

// Or null. Only C++ can give a target a table beside that of its key.
const RegisterConvention* RegistersFor(const Profile& profile, Target target) {
  for (const Target each : {target, RegistersKey(target)}) {
    const auto found = profile.registers.find(each);
    if (found != profile.registers.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace

SpareWorkbenches::~SpareWorkbenches() {
  for (Workbench* bench : spares_) delete bench;
}

SpareWorkbenches::Loan SpareWorkbenches::Borrow(AssemblerFactory backend, const NativeAbi& abi) {
  for (std::atomic<Workbench*>& spare : spares_) {
    if (Workbench* bench = spare.exchange(nullptr)) return {bench, *this};
  }
  return {new Workbench{backend(abi)}, *this};
}

void SpareWorkbenches::operator()(Workbench* bench) {
  bench->masm->RecordPhases(false);
  for (std::atomic<Workbench*>& spare : spares_) {
    if (Workbench* none = nullptr; spare.compare_exchange_strong(none, bench)) return;
  }
  delete bench;
}

Result<std::shared_ptr<const StubContext>> StubContext::Create(const Profile& profile,
                                                               Target target,
                                                               AssemblerFactory backend) {
  const std::string name(Name(target));
  if (!backend) return Error{"this build has no backend for " + name, ErrorCode::kUnsupported};
  if (const std::optional<ProfileFault> fault = FindFault(profile)) {
    return ProfileError(profile, ": " + fault->key + ": " + fault->message);
  }
  if (!LayoutFor(profile, target)) {
    return ProfileError(profile, " does not cover " + name + ": add a layout" +
                                     std::to_string(PointerSize(target) * 8));
  }
  if (profile.entry == Entry::kRegisters && !RegistersFor(profile, target)) {
    return ProfileError(profile, " does not cover " + name + ": add registers." +
                                     PlatformOf(RegistersKey(target)).name +
                                     ", or use the `c` entry");
  }
  return std::make_shared<const StubContext>(profile, target, backend);
}

StubContext::StubContext(Profile checked, Target for_target, AssemblerFactory with_backend)
    : profile(std::move(checked)),
      abi(AbiOf(for_target)),
      backend(with_backend),
      layout(*LayoutFor(profile, for_target)),
      fields(FieldsOf(layout)),
      registers(profile.entry == Entry::kRegisters ? RegistersFor(profile, for_target) : nullptr),
      entry(EntryConvention(abi, registers)),
      publishes_frame(PublishesFrame(layout)),
      stores_roots(!passes_raw() || publishes_frame || policy().frame_records ||
                   policy().roots == RootHome::kCaller) {}

bool StubContext::asks_nothing(const Shape& call) const {
  return !Has(LayoutField::kTopFrame) && !Has(LayoutField::kState) && !Has(LayoutField::kSuspend) &&
         !Has(LayoutField::kException) && !PassesToken(call) && layout.steps.enter.empty() &&
         layout.steps.exit.empty() && policy().local_frames != LocalFrames::kEager;
}

Shape StubContext::Describe(const Shape& shape) const {
  return shape.form() == Form::kFunction && asks_nothing(shape) ? shape.AsCritical() : shape;
}

Error StubContext::Lacks(const std::string& what) const {
  return ProfileError(profile, ' ' + what);
}

Error StubContext::CannotEncode() const {
  return {"the " + std::string(Name(target())) +
              " backend cannot encode this call: please report it with the method and profile",
          ErrorCode::kInternal};
}

}  // namespace gangway
