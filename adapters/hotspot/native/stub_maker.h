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

  const void* binder(bool is_static) const { return binders_.entry(is_static ? 1 : 0); }

 private:
  std::vector<Generator> generators_;  // By kind, and then those of the other profiles.
  std::vector<uint8_t> inline_cache_entry_;
  CodePages binders_;
};

}  // namespace gangway::hotspot
