#include "validity.h"

#include <algorithm>
#include <cstdint>

#include "core/core_class.h"

namespace gangway::host {
namespace {

// Of the one to three bytes at the start. Zero if they are malformed.
size_t SizeOfUnit(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const size_t size = lead < 0xe0 ? 2 : 3;
  if (lead < 0xc0 || lead >= 0xf0 || text.size() < size) return 0;
  uint32_t unit = lead & 0x1f;
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    unit = unit << 6 | (next & 0x3f);
  }
  const bool is_shortest = size == 2 ? unit == 0 || unit >= 0x80 : unit >= 0x800;
  return is_shortest ? size : 0;
}

bool IsOfTheJdk(std::string_view name) {
  return name.starts_with("java/") || name.starts_with("sun/") || name.starts_with("jdk/");
}

// Whether `wanted` may be a parent of `ancestor` that the runtime does not know as one.
bool MayHide(const ClassTable& classes, const HostClass& ancestor, std::string_view wanted) {
  if (ancestor.knows_parents || ancestor.name == "java/lang/Object") return false;
  if (wanted == "java/lang/String" || (IsOfTheJdk(ancestor.name) && !IsOfTheJdk(wanted))) {
    return false;
  }
  if (const CoreClass* core = FindCoreClass(wanted); core && core->form != CoreClass::kInterface) {
    return !ancestor.core && !ancestor.is_interface;
  }
  const HostClass* loaded = classes.FindLoaded(wanted);
  return !ancestor.is_interface || !loaded || !loaded->knows_parents || loaded->is_interface;
}

}  // namespace

std::string FindUtf8Fault(std::string_view text) {
  for (size_t at = 0, size = 0; at < text.size(); at += size) {
    size = SizeOfUnit(text.substr(at));
    if (size != 0) continue;
    const bool is_standard = (text[at] & 0xf8) == 0xf0;
    return "byte " + std::to_string(at) +
           (is_standard ? " starts a character of four bytes, which HotSpot garbles"
                        : " starts no character");
  }
  return "";
}

bool MayBeSubtype(const ClassTable& classes, const Class& type, std::string_view wanted) {
  if (type.name == wanted || wanted == "java/lang/Object") return true;
  if (wanted.starts_with('[')) {
    return type.element_class && wanted.size() > 2 &&
           MayBeSubtype(classes, *type.element_class, ClassNameIn(wanted.substr(1)));
  }
  auto may_lead_there = [&](const Class* ancestor) {
    return ancestor->name == wanted ||
           (!type.name.starts_with('[') && MayHide(classes, HostClass::From(*ancestor), wanted));
  };
  for (const Class* ancestor = &type; ancestor; ancestor = ancestor->super_class) {
    if (may_lead_there(ancestor)) return true;
  }
  return std::ranges::any_of(type.interfaces, may_lead_there);
}

}  // namespace gangway::host
