// Stubs, binders and fragments as bytes, for one profile and one target.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <gangway/code_blob.h>
#include <gangway/fragment.h>
#include <gangway/generic_table.h>
#include <gangway/method.h>
#include <gangway/profile.h>
#include <gangway/result.h>
#include <gangway/target.h>

namespace gangway {

struct StubContext;

// The stubs that serve any shape. `table` lacks only their addresses, and any trampolines.
struct GenericStubs {
  gangway_generic_table table;
  std::array<std::array<std::optional<CodeBlob>, 5>, 2> stubs;
  std::array<std::optional<CodeBlob>, 4> binders;
};

// Generates code for one profile and target. It is immutable, cheap to copy and thread-safe.
class Generator {
 public:
  // Refuses a faulty profile, one that does not cover the target, and a backend that is not built.
  static Result<Generator> Create(const Profile& profile, Target target);
  // For the machine that this runs on. A program that calls only this links only that backend.
  static Result<Generator> CreateForHost(const Profile& profile);

  const Profile& profile() const;
  const Layout& layout() const;
  Target target() const;
  uint64_t id() const { return id_; }  // Only its copies have the same, also once it has gone.

  // An upcall has only a stub and a placement, and its stub is entered through a callback: see
  // <gangway/callback.h>.
  Result<CodeBlob> Stub(const Shape& shape) const;
  // The same, lent to a function and so not copied.
  using BlobUser = std::function<void(const CodeBlob&)>;
  Status LendStub(const Shape& shape, const BlobUser& use) const;
  // The same, with a name for each part of its code, for a listing.
  Result<CodeBlob> StubWithPhases(const Shape& shape) const;

  // The stub of one method, whose callers pass none. With the `registers` entry its first
  // instruction loads `method`, and is no landing pad. Given a C function's `native` too, it loads
  // that from no record, and if it is critical `method` may be 0.
  Result<CodeBlob> BoundStub(const Shape& shape, uint64_t method, uint64_t native = 0) const;

  // Code to store as a method's native in order to bind it lazily. It keeps the native's arguments,
  // calls the method's `resolve` with the method, and jumps to the function that returns. It works
  // for every entry, and most shapes share their binder with others.
  Result<CodeBlob> Binder(const Shape& shape) const;

  // For a profile with the `array` or `pointers` entry, whose method has a `prepared` field.
  Result<GenericStubs> Generic() const;

  // The bytes that a JIT must leave free at its stack pointer for any fragment of this shape.
  int32_t FragmentFrameSize(const Shape& shape) const;

  // The same call as the stub's, as code for a JIT to copy into its own. It ignores the entry.
  Result<Fragment> Inline(const Shape& shape, const CallSite& site) const;

  // A table of where each argument and the result are, for the caller and for the native.
  Result<std::string> DescribePlacement(const Shape& shape) const;

  // For Gangway's own use.
  const StubContext& context() const { return *context_; }

 private:
  static Result<Generator> Of(Result<std::shared_ptr<const StubContext>> context);
  Generator() = default;

  std::shared_ptr<const StubContext> context_;
  uint64_t id_;
};

}  // namespace gangway
