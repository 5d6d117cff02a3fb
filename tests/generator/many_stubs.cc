// Generates stubs of every kind for the ARM targets, for a vixl that aborts at what it dislikes.
#include <cstdio>

#include <gangway/generator.h>

using namespace gangway;

namespace {

size_t GenerateAll(const Generator& generator) {
  size_t bytes = 0;
  for (const Kind kind : {Kind::kNormal, Kind::kFast}) {
    for (const char* descriptor : {"()V", "(ZBCSIJFD[I[I[IJJDDDDDDDDF)Z", "([I)[I"}) {
      const Shape shape = *Shape::Of(descriptor, {kind, false, true});
      bytes += generator.Stub(shape)->code.size() + generator.Binder(shape)->code.size();
    }
  }
  for (const char* text : {"({u8[3]}, {f32[4]}, {u8[5000]}, longdouble) -> {u8[7]}",
                           "(longdouble, {longdouble[2]}) -> {u8}"}) {
    bytes += generator.Stub(*Shape::Parse("c " + std::string(text)))->code.size();
    bytes += generator.Binder(*Shape::Parse("c " + std::string(text)))->code.size();
    bytes +=
        generator.Stub(*Shape::Of({"", "f", std::string(text), {.is_upcall = true}}))->code.size();
  }
  return bytes;
}

}  // namespace

int main() {
  size_t bytes = 0;
  for (const Target target : {Target::kArm, Target::kArmSoftFp, Target::kArm64}) {
    for (int choice = 0; choice < 24; ++choice) {
      Profile profile = *BundledProfile("host");
      profile.entry = static_cast<Entry>(choice % 4);
      profile.policy.transition = static_cast<Transition>(choice % 3);
      profile.policy.frame_records = profile.policy.sign_returns = choice >= 12;
      bytes += GenerateAll(*Generator::Create(profile, target));
    }
  }
  std::printf("%zu bytes of code passed vixl's checks\n", bytes);
}
