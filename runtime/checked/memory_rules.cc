#include "memory_rules.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "checked_call.h"

namespace gangway::host {
namespace {

size_t HashOfBytes(const void* data, size_t size) {
  return std::hash<std::string_view>()({static_cast<const char*>(data), size});
}

// The memory of the object's latest section. Null if it has none.
void* TakeSection(std::vector<ThreadChecks::CriticalSection>& sections, const Object* object) {
  const auto found = std::find_if(sections.rbegin(), sections.rend(),
                                  [&](const auto& open) { return open.object == object; });
  if (found == sections.rend()) return nullptr;
  void* const data = const_cast<void*>(found->data);
  sections.erase(std::next(found).base());
  return data;
}

}  // namespace

void WatchBuffer(CheckedCall& c) {
  const void* const start = c.host.ledger.BufferAround(c.result.pointer);
  if (start && c.thread.top_frame()) IfMemoryAllows([&] { c.native().buffers.insert(start); });
}

void Lend(CheckedCall& c) {
  const void* const copy = c.result.pointer;
  if (!copy) return;
  const size_t size = SizeOfCopy(copy);
  const Loan loan = {c.ObjectAt(0), size, c.name, c.thread.InnermostMethod(),
                     c.NameHas("String") ? HashOfBytes(copy, size) : 0};
  if (IfMemoryAllows([&] { c.host.ledger.LendCopy(copy, loan); })) return;
  FreeCopy(c.thread, copy);
  throw std::bad_alloc();
}

// The loan ends before the memory is freed, as another thread may then be given its address.
void TakeBack(CheckedCall& c) {
  const bool is_of_string = c.NameHas("String");
  const void* const copy = c.arguments[1].pointer;
  if (!copy && is_of_string) return c.Slip("was given null for its memory");
  const std::optional<Loan> loan = c.host.ledger.FindCopy(copy);
  if (!loan) c.Refuse("was given memory that is already released, or that JNI did not hand out");
  if (std::strcmp(loan->function + std::strlen("Get"), c.name + std::strlen("Release")) != 0) {
    c.Refuse(std::string("was given memory from ") + loan->function);
  }
  if (loan->object != c.ObjectAt(0)) {
    if (!is_of_string) c.Refuse("was given the elements of another array");
    c.Slip("was given the characters of another string");
  }
  if (is_of_string && HashOfBytes(copy, loan->size) != loan->hash) {
    c.Misuse("found a write to the string's characters");
  }
  if (is_of_string || c.arguments[2].integer != JNI_COMMIT) c.host.ledger.ForgetCopy(copy);
}

void MakeRoomForSection(CheckedCall& c) {
  auto& sections = c.thread.checks.critical_sections;
  if (sections.size() == sections.capacity()) sections.reserve(2 * sections.size() + 4);
}

void OpenSection(CheckedCall& c) {
  if (!c.result.pointer) return;
  c.thread.checks.critical_sections.push_back(
      {c.ObjectAt(0), c.result.pointer, c.name, c.thread.top_frame()});
}

void CloseSection(CheckedCall& c) {
  void* data = TakeSection(c.thread.checks.critical_sections, c.ObjectAt(0));
  if (!data) data = TakeSection(c.thread.checks.left_open, c.ObjectAt(0));
  if (!data) c.Refuse("was given an object that is in no critical section of this thread");
  if (data != c.arguments[1].pointer) {
    c.Misuse("was given another address than the critical section's");
  }
  if (!c.NameHas("String")) return;
  const std::span chars = std::as_bytes(std::span(c.host.Chars(c.ObjectAt(0))));
  if (std::memcmp(data, chars.data(), chars.size()) == 0) return;
  std::memcpy(data, chars.data(), chars.size());  // Or the write would reach the string.
  c.Misuse("found a write to the string's characters");
}

}  // namespace gangway::host
