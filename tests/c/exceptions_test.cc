// What a C caller sees when something is thrown under it, here by the program's own operator new.
#include <pthread.h>

#include <cstdlib>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include <gangway/c_api.h>
#include <gangway/result.h>
#include <gtest/gtest.h>

#include "checks.h"

namespace {

// Runs once, in place of the allocation that finds the countdown at zero.
thread_local void (*mishap)() = nullptr;
thread_local int countdown = 0;

}  // namespace

void* operator new(size_t size) {
  if (mishap && countdown-- == 0) std::exchange(mishap, nullptr)();
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace gangway {
namespace {

// Whether all the steps from a profile to a stub's bytes succeeded.
bool GenerateFromScratch() {
  gangway_profile* profile = gangway_profile_new("host");
  const bool is_set = profile && gangway_profile_set_text(profile, "policy.transition", "fence");
  gangway_generator* generator = is_set ? gangway_generator_new(profile, nullptr) : nullptr;
  const gangway_compiled* bytes = generator ? generate_line(generator, "(I)V") : nullptr;
  const bool is_made = bytes != nullptr;
  gangway_compiled_free(bytes);
  gangway_generator_free(generator);
  gangway_profile_free(profile);
  return is_made;
}

bool GenerateWith(void (*what)(), int allocation = 0) {
  mishap = what;
  countdown = allocation;
  const bool is_made = GenerateFromScratch();
  mishap = nullptr;
  return is_made;
}

// A run has hundreds of allocations and is slow under emulation, so later ones are sampled.
TEST(CFunctions, ReportAnAllocationThatFails) {
  int allocation = 0;
  for (; !GenerateWith([] { throw std::bad_alloc(); }, allocation);
       allocation += 1 + allocation / 8) {
    ASSERT_EQ(gangway_error_code(), GANGWAY_ERROR_OUT_OF_MEMORY) << gangway_error();
    ASSERT_STREQ(gangway_error(), "out of memory");
  }
  EXPECT_GT(allocation, 4);
}

TEST(CFunctions, LetNoOtherExceptionOut) {
  EXPECT_FALSE(GenerateWith([] { throw std::length_error("too long"); }));
  EXPECT_EQ(gangway_error_code(), GANGWAY_ERROR_INTERNAL);
  EXPECT_STREQ(gangway_error(), "too long");

  EXPECT_FALSE(GenerateWith([] { (void)*Result<int>(Error{"no room", ErrorCode::kCacheFull}); }));
  EXPECT_EQ(gangway_error_code(), GANGWAY_ERROR_CACHE_FULL);
  EXPECT_STREQ(gangway_error(), "no room");

  EXPECT_FALSE(GenerateWith([] { throw 7; }));
  EXPECT_EQ(gangway_error_code(), GANGWAY_ERROR_INTERNAL);
}

TEST(CFunctions, CutALongMessageBetweenCharacters) {
  EXPECT_FALSE(GenerateWith([] { throw std::runtime_error(std::string(1022, 'a') + "é"); }));
  EXPECT_EQ(gangway_error(), std::string(1022, 'a'));
}

TEST(CFunctions, LetACancellationThrough) {
  auto run = [](void*) -> void* {
    GenerateWith([] {
      pthread_cancel(pthread_self());
      pthread_testcancel();
    });
    return nullptr;
  };
  pthread_t thread;
  void* result = nullptr;
  ASSERT_EQ(pthread_create(&thread, nullptr, run, nullptr), 0);
  ASSERT_EQ(pthread_join(thread, &result), 0);
  EXPECT_EQ(result, PTHREAD_CANCELED);
}

TEST(FailedResults, ThrowTheirMessageWhenUsed) {
  const Result<std::string> failed = Error{"the cause", ErrorCode::kNotFound};
  EXPECT_THROW((void)failed->size(), BadResultAccess);
  EXPECT_THROW((void)*Result(failed), BadResultAccess);
  try {
    ADD_FAILURE() << *failed;
  } catch (const std::bad_variant_access& thrown) {
    EXPECT_STREQ(thrown.what(), "the cause");
  }
}

}  // namespace
}  // namespace gangway
