#include "linker.h"

#include <algorithm>

#include <gangway/host_target.h>

#include "host_layout.h"
#include "text.h"

namespace gangway::host {

Status CheckTable(const gangway_table& table, Transition transition) {
  if (table.magic != GANGWAY_TABLE_MAGIC) return Error{"this is not a Gangway method table"};
  if (table.version != GANGWAY_TABLE_VERSION) {
    return Error{"the method table has version " + std::to_string(table.version) +
                     ", and this runtime reads version " + std::to_string(GANGWAY_TABLE_VERSION) +
                     ": generate the stubs again",
                 ErrorCode::kUnsupported};
  }
  if (static_cast<Target>(table.target) != kHostTarget) {
    return Error{"the stubs are for " + std::string(Name(static_cast<Target>(table.target))) +
                     ": generate them with --target " + std::string(Name(kHostTarget)),
                 ErrorCode::kUnsupported};
  }
  if (table.profile_name >= table.strings_size || table.strings[table.strings_size - 1] != '\0' ||
      table.entry > static_cast<uint8_t>(Entry::kPointers) ||
      table.transition > static_cast<uint8_t>(Transition::kCas)) {
    return Error{"the method table is damaged"};
  }
  if (!IsHostFingerprint(table.fingerprint) &&
      !IsHostFingerprint(table.fingerprint, ArrayFingerprint)) {
    return Error{
        "the stubs are for profile " + Quoted(table.strings + table.profile_name) +
            ", whose layout or policies are not this runtime's: generate them with --profile "
            "host",
        ErrorCode::kBadProfile};
  }
  if (static_cast<Transition>(table.transition) == Transition::kMembarrier &&
      transition != Transition::kMembarrier) {
    return Error{
        "the stubs rely on membarrier, which this runtime does not call: generate them "
        "with --transition " +
            std::string(Name(transition)),
        ErrorCode::kBadProfile};
  }
  return {};
}

Result<Method> ReadMethod(const gangway_table& table, const gangway_method& row) {
  if (std::max({row.class_name, row.name, row.descriptor, row.jni_short_name}) >=
          table.strings_size ||
      row.stub >= table.stub_count || row.kind > GANGWAY_KIND_CRITICAL) {
    return Error{"the method table is damaged"};
  }
  Method method = {table.strings + row.class_name,
                   table.strings + row.name,
                   table.strings + row.descriptor,
                   {.kind = static_cast<Kind>(row.kind),
                    .is_static = (row.flags & GANGWAY_STATIC) != 0,
                    .is_synchronized = (row.flags & GANGWAY_SYNCHRONIZED) != 0,
                    .captures_errno = (row.flags & GANGWAY_CAPTURES_ERRNO) != 0,
                    .is_upcall = (row.flags & GANGWAY_UPCALL) != 0,
                    .convention = static_cast<CConvention>((row.flags & GANGWAY_CONVENTION_MASK) >>
                                                           GANGWAY_CONVENTION_SHIFT)}};
  const Result<Shape> shape = Shape::Of(method);
  if (!shape) return shape.error();
  if (table.stubs[row.stub].root_count != static_cast<uint32_t>(shape->root_count())) {
    return Error{"the method table is damaged: the stub of " + Quoted(ToString(method)) +
                 " has other roots than the method"};
  }
  return method;
}

}  // namespace gangway::host
