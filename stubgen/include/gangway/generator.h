#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <gangway/c_function.h>
#include <gangway/code_blob.h>
#include <gangway/fragment.h>
#include <gangway/method.h>
#include <gangway/profile.h>
#include <gangway/result.h>
#include <gangway/target.h>

namespace gangway {

struct StubContext;

// Generates code for one profile and target. It is immutable, cheap to copy and thread-safe.
class Generator {
 public:
  // Refuses a faulty profile, one that does not cover the target, and a backend that is not built.
  static Result<Generator> Create(const Profile& profile, Target target);

  const Profile& profile() const;
  const Layout& layout() const;
  Target target() const;
  uint64_t id() const { return id_; }  // Only its copies have the same, also once it has gone.

  Result<CodeBlob> Stub(const Shape& shape) const;

  // The stub of one method, for a `registers` entry whose callers pass none. Its first instruction
  // loads `method`, and it has no landing pad.
  Result<CodeBlob> BoundStub(const Shape& shape, uint64_t method) const;

  // Code to store as a method's native in order to bind it lazily. It keeps the native's arguments,
  // calls the method's `resolve` with the method, and jumps to the function that returns. It works
  // for every entry, and a profile has at most three different binders of methods.
  Result<CodeBlob> Binder(const Shape& shape) const;

  // The bytes that a JIT must leave free at its stack pointer for any fragment of this shape.
  int32_t FragmentFrameSize(const Shape& shape) const;

  // The same call as the stub's, as code for a JIT to copy into its own. It ignores the entry.
  Result<Fragment> Inline(const Shape& shape, const CallSite& site) const;

  // A table of where each argument and the result are, for the caller and for the native.
  Result<std::string> DescribePlacement(const Shape& shape) const;

  // The same for C functions, which all share one binder. An upcall has only a stub and a
  // placement, and its stub is entered through a callback: see <gangway/callback.h>.
  Result<CodeBlob> CStub(const CShape& shape) const;
  Result<CodeBlob> CBinder(const CShape& shape) const;
  int32_t CFragmentFrameSize(const CShape& shape) const;
  Result<Fragment> InlineC(const CShape& shape, const CallSite& site) const;
  Result<std::string> DescribeCPlacement(const CShape& shape) const;

 private:
  explicit Generator(std::shared_ptr<const StubContext> context);

  std::shared_ptr<const StubContext> context_;
  uint64_t id_;
};

}  // namespace gangway
