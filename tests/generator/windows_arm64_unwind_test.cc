// What tests/apple/unwind_test.py cannot reach: the table for code of a runtime's own.
#include <gmock/gmock.h>

#include "unwind_tables.h"

namespace gangway {
namespace {

Result<std::vector<uint8_t>> Arm64Table(size_t size, const std::vector<UnwindEvent>& events) {
  return UnwindTable(Target::kArm64Windows, size, events, 0x100);
}

TEST(WindowsArm64Unwind, ATableHasAnEntryOfTwoWordsForEachStateOfTheFrame) {
  using enum UnwindEvent::Kind;
  const std::vector<UnwindEvent> events = {
      {4, kFrameSize, {}, 16}, {4, kSaved, Register::Core(30), -8}, {12, kFrameSize, {}, 0}};
  const std::vector<uint32_t> expected = {
      3,          0x100,      28,         0x104,
      36,         0x10c,      48,          // The count, and each start and record.
      0x08000001, 0xe3e3e4e5,              // Nothing.
      0x10000002, 0x01c1d2e5, 0xe3e3e3e4,  // x30 at sp+8, and 16 bytes.
      0x08000001, 0xe3e3e4e5};             // Nothing again.
  const auto* bytes = reinterpret_cast<const uint8_t*>(expected.data());
  EXPECT_THAT(*Arm64Table(16, events), testing::ElementsAreArray(bytes, 4 * expected.size()));
}

TEST(WindowsArm64Unwind, ALongFunctionTakesSeveralEntries) {
  EXPECT_EQ(Arm64Table(1 << 20, {})->front(), 2);
}

TEST(WindowsArm64Unwind, RefusesWhatItsCodesCannotSay) {
  using enum UnwindEvent::Kind;
  constexpr Register kX19 = Register::Core(19);
  for (const std::vector<UnwindEvent>& events : std::vector<std::vector<UnwindEvent>>{
           {{2, kFrameSize, {}, 16}},
           {{4, kFrameSize, {}, 24}},
           {{4, kFrameSize, {}, 1 << 28}},
           {{4, kSaved, kX19, -8}},
           {{4, kFrameSize, {}, 16}, {4, kSaved, kX19, -12}},
           {{4, kFrameBase, kX19, 16}},
           {{4, kFrameBase, Register::Core(29), 16}, {4, kSaved, kX19, -4096}}}) {
    EXPECT_FALSE(Arm64Table(16, events)) << events.back().value;
  }
}

}  // namespace
}  // namespace gangway
