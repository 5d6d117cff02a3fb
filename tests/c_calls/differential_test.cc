// Random signatures. For a longer run, set GANGWAY_SEED and GANGWAY_COUNT.
#include <algorithm>

#include "c_calls.h"
#include "settings.h"

#ifdef IS_LINUX_ON_X86
#include "../support/no_executable_memory.h"
#endif

namespace gangway::test {
namespace {

TEST_P(CCalls, Differential) {
  constexpr int64_t kBatch = 2000;
  random_ = Random(Setting("GANGWAY_SEED", 1));
  for (auto left = static_cast<int64_t>(Setting("GANGWAY_COUNT", kBatch)); left > 0;
       left -= kBatch) {
    RunDrawn(std::min(left, kBatch));
  }
}

#ifdef IS_LINUX_ON_X86
TEST_P(CCalls, GenericStubsAgreeWhereNoMemoryCanBecomeExecutable) {
  forbid_code_ = RefuseExecutableMappings;
  EXPECT_EXIT((RunDrawn(400), _Exit(HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), "");
}

CCall DrawOwnCall(Random& random) {
  for (;;) {
    CCall call = DrawCall(random);
    const std::string text = ToString(call.signature);
    const char* const own = random.OneIn(2) ? "longdouble" : kWord == 8 ? "unnamed" : "vector";
    if (text.find(own) != std::string::npos) return call;
  }
}

TEST_P(AndroidCalls, Differential) {
  random_ = Random(Setting("GANGWAY_SEED", 1));
  RunDrawn(static_cast<int64_t>(Setting("GANGWAY_COUNT", 2000) / 8), DrawOwnCall);
}
#endif

}  // namespace
}  // namespace gangway::test
