#include "c_calls.h"

#include <algorithm>
#include <deque>

#include "random_choices.h"
#include "random_profiles.h"

namespace gangway::test {
namespace {

// Beyond every other field, so within a short encoding's reach only in a compact thread.
void AddUpcallFields(Layout& layout, Random& random) {
  int64_t last = 0;
  for (size_t i = 0; i < kLayoutFieldCount; ++i) {
    const FieldPath& path = layout.Find(static_cast<LayoutField>(i));
    if (path.start == FieldPath::Start::kThread) last = std::max(last, path.first);
  }
  const int32_t first = (last + 8) & ~7;
  layout.upcalls = {.top_upcall = first};
  if (random.OneIn(2)) layout.upcalls.uncaught = first + 8;
  if (random.OneIn(3)) return;
  layout.upcalls.stack_limit = first + 16;
  layout.upcalls.stack_overflow = first + 24;
}

std::vector<Generator> DrawGenerators(Target target, Random& random, int random_count) {
  std::vector<Generator> generators;
  for (Profile& profile : TestProfiles(target, random, random_count)) {
    Layout& layout = kWord == 8 ? *profile.layout64 : *profile.layout32;
    if (!layout.upcalls.top_upcall) AddUpcallFields(layout, random);
    if (profile.name.starts_with("random")) DrawSlots(layout, random);
    generators.push_back(Must(Generator::Create(profile, target)));
    if (profile.entry == Entry::kArray) profile.entry = Entry::kPointers;
    if (profile.name.starts_with("random")) DrawPaths(profile, random, true);
    profile.policy.sign_returns = random.OneIn(2);
    profile.policy.frame_records = random.OneIn(2);
    // A convention that gives the frame pointer another role cannot have records.
    if (!Generator::Create(profile, target)) profile.policy.frame_records = false;
    generators.push_back(Must(Generator::Create(profile, target)));
  }
  return generators;
}

// A fixed pointer may become the `thread` parameter. The `c` entry's compiled caller passes it.
CSignature DrawThread(CSignature signature, Entry entry, Random& random) {
  std::vector<CType>& types = signature.arguments;
  const size_t at = std::ranges::find(types, CType(CScalar::kPtr)) - types.begin();
  if (at >= signature.fixed_count.value_or(types.size()) || entry == Entry::kC || random.OneIn(4))
    return signature;
  types.erase(types.begin() + at);
  signature.thread_position = at;
  if (signature.fixed_count) --*signature.fixed_count;
  return signature;
}

CShapes DrawShapes(const CTrial& trial, const Generator& generator, Random& random) {
  const auto& [signature, convention] = trial.call;
  const bool captures_errno = generator.layout().thread.saved_errno && random.OneIn(5);
  const Shape down = Must(
      Shape::Of(DrawThread(signature, generator.profile().entry, random),
                {.kind = trial.kind, .captures_errno = captures_errno, .convention = convention}));
  const Shape up =
      Must(Shape::Of(signature, {.kind = trial.kind == Kind::kCritical ? trial.kind : Kind::kNormal,
                                 .is_upcall = true,
                                 .convention = convention}));
  return {down, up};
}

// On Windows, a `sysv_abi` function may need the thread's register, or a realigned stack.
bool IsRefused(const Generator& generator, const Shape& shape) {
  if (shape.modifiers().convention != CConvention::kSysvAbi || !kIsWindows) return false;
  const Result<CodeBlob> stub = generator.Stub(shape);
  return !stub && stub.error().code == ErrorCode::kUnsupported;
}

}  // namespace

void CCalls::Pitfalls(std::initializer_list<std::string> signatures) {
  Profile host = *BundledProfile("host");
  for (const Entry entry : {Entry::kC, Entry::kRegisters, Entry::kArray, Entry::kPointers}) {
    host.entry = entry;
    generators_.push_back(Must(Generator::Create(host, GetParam())));
  }
  Profile art = *BundledProfile("art-like");
  AddUpcallFields(kWord == 8 ? *art.layout64 : *art.layout32, random_);
  generators_.push_back(Must(Generator::Create(art, GetParam())));
  std::vector<CTrial> trials;
  for (const std::string& text : signatures) {
    const Shape shape = Must(Shape::Parse("c " + text));
    if (!shape.CheckOn(GetParam())) continue;
    const CCall call = {shape.signature(), shape.modifiers().convention};
    const Judges judges = JudgesOf(call);
    if (!judges.gcc && !judges.clang) {
      const bool gcc_lacks_it = kIsRiscv && text.find("f16") != std::string::npos;
      EXPECT_TRUE(HasOnlyClang(GetParam()) || gcc_lacks_it) << "no judge for " << text;
      continue;
    }
    for (size_t i = 0; i < 2 * generators_.size(); ++i) {
      trials.push_back({call, i % 2 == 0 ? Kind::kNormal : Kind::kCritical, i / 2});
    }
  }
  Run(trials);
}

void CCalls::Run(const std::vector<CTrial>& trials) {
  // Neighbours with one signature share their functions.
  std::vector<WantedFunctions> wanted;
  std::vector<size_t> functions;
  for (const CTrial& trial : trials) {
    if (wanted.empty() || wanted.back().call != trial.call) wanted.push_back({trial.call, false});
    wanted.back().has_c_entry |= generators_[trial.generator].profile().entry == Entry::kC;
    functions.push_back(wanted.size() - 1);
  }
  std::vector<CLibrary> libraries;
  for (const Library& library : Library::Build(GetParam(), CSource(GetParam(), wanted)))
    libraries.push_back({library});
  for (const auto& [library, exchange] : libraries) {
    EXPECT_EQ(reinterpret_cast<int (*)()>(library.Find("misplaced_field"))(), 0)
        << library.compiler();
  }
  std::deque<GenericStubsOf> generic;
  for (const Generator& generator : generators_) generic.emplace_back(generator, random_);
  objects_ = {};
  for (GenericStubsOf& each : generic) objects_.Want(each);
  std::vector<CShapes> shapes;
  for (const CTrial& trial : trials) {
    const Generator& generator = generators_[trial.generator];
    shapes.push_back(DrawShapes(trial, generator, random_));
    objects_.Want(generator, shapes.back().down);
    objects_.Want(generator, shapes.back().up);
  }
  objects_.Link();
  if (forbid_code_) forbid_code_();
  int failures = 0;
  for (size_t i = 0; i < trials.size() && failures < 12; ++i) {
    try {
      RunTrial(trials[i], shapes[i], generic[trials[i].generator], functions[i], libraries);
    } catch (const std::runtime_error& error) {
      const Profile& profile = generators_[trials[i].generator].profile();
      ADD_FAILURE() << Name(trials[i].call.convention) << ToString(trials[i].call.signature) << ", "
                    << Name(trials[i].kind) << ", profile " << profile.name << ", " << doing_
                    << ": " << error.what();
      ++failures;
    }
  }
}

void CCalls::RunDrawn(int64_t count, CCall (*draw)(Random&)) {
  generators_ = DrawGenerators(GetParam(), random_, IsAndroid(GetParam()) ? 6 : 40);
  std::vector<CTrial> trials;
  for (int64_t i = 0; i < count; ++i) {
    const size_t generator = random_.Below(random_.OneIn(4) ? 18 : generators_.size());
    trials.push_back({draw(random_), static_cast<Kind>(random_.Below(5) / 2), generator});
  }
  Run(trials);
}

void CCalls::RunTrial(const CTrial& trial, const CShapes& shapes, const GenericStubsOf& generic,
                      size_t index, std::vector<CLibrary> libraries) {
  const Judges judges = JudgesOf(trial.call);
  std::erase_if(libraries,
                [&](const CLibrary& one) { return !judges.Has(one.library.compiler()); });
  Check(!libraries.empty(), "a compiler judges the call");
  if (!forbid_code_)
    RunStubs(trial, shapes, generators_[trial.generator], nullptr, index, libraries);
  RunStubs(trial, DrawShapes(trial, generic.generator(), random_), generic.generator(), &generic,
           index, libraries);
}

void CCalls::RunStubs(const CTrial& trial, const CShapes& shapes, const Generator& generator,
                      const GenericStubsOf* generic, size_t index,
                      const std::vector<CLibrary>& libraries) {
  const CSignature& signature = trial.call.signature;
  const Entry entry = generator.profile().entry;
  const std::string which = std::string(Name(entry)) + (generic ? ", generic " : ", ");
  doing_ = which + "generating";
  const Shape& down = shapes.down;
  const Shape& up = shapes.up;
  if (!generic && IsRefused(generator, down)) return;
  const InstalledStub stub = generic ? generic->Prepare(down) : objects_.Get(generator, down);
  const InstalledStub upcall = generic ? generic->Prepare(up) : objects_.Get(generator, up);
  const bool is_bound = !generic && entry != Entry::kC && random_.OneIn(4);
  const InstalledStub bound = is_bound ? Install(generator, down, true) : InstalledStub();
  Scenario slow = Scenario::AllSlow();
  Scenario drawn = Scenario::Draw(random_);
  (random_.OneIn(2) ? slow : drawn).thrower = Scenario::Thrower::kNative;
  for (const Scenario& scenario : {Scenario(), slow, drawn}) {
    CValues values = CValues::Draw(signature, random_);
    if (const std::optional<size_t> thread = down.signature().thread_position) {
      Poke(AddressOf(values.arguments[*thread].data()), MockThread::thread());
    }
    const auto start = [&](const char* way, const Shape& shape, const CLibrary& library) {
      doing_ = which + way + ", " + library.library.compiler() + ", " + scenario.ToString();
      return CCase{generator, shape, trial.call.signature, library, index, values, scenario};
    };
    for (const CLibrary& library : libraries) {
      CallCStub(start("stub", down, library), stub, random_);
      CallBack(start("upcall", up, library), upcall, random_);
    }
    if (generic) continue;
    if (is_bound) CallCStub(start("bound", down, libraries.back()), bound, random_);
    CallCInline(start("inline", down, libraries[random_.Below(libraries.size())]), stub.binder,
                random_);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, CCalls, testing::ValuesIn(RunnableTargets()));
#ifdef IS_LINUX_ON_X86
INSTANTIATE_TEST_SUITE_P(Targets, AndroidCalls,
                         testing::Values(kWord == 8 ? Target::kX86_64Android
                                                    : Target::kX86Android));
#endif

}  // namespace gangway::test
