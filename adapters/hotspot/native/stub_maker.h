#pragma once

#include <gangway/generator.h>

#include "code_pages.h"
#include "method_code.h"
#include "profiles.h"

namespace gangway::hotspot {

// Makes all the machine code that the adapter runs. It is thread-safe.
class StubMaker {
 public:
  static Result<StubMaker> Create(const VmLayout& vm, const EntryPoints& entry_points);

  Result<MethodCode> CodeFor(const Shape& shape, const MethodRecord& record) const;

  // A JNI function that calls the record's critical one, for calls that HotSpot makes itself.
  Result<CodeBlob> JniAdapter(const Shape& shape, const MethodRecord& record) const;

  // A JNI function for any method, which calls `resolve` and goes on to what that returns.
  const void* binder() const { return binder_.entry(0); }

 private:
  std::vector<Generator> generators_;  // By kind, and then those of the other profiles.
  std::vector<uint8_t> inline_cache_entry_;
  CodePages binder_;
};

}  // namespace gangway::hotspot
