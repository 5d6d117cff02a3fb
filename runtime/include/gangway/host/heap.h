// The interface behind which an embedder keeps its objects and classes, and one implementation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <gangway/host/object.h>
#include <gangway/result.h>

namespace gangway::host {

// Any number of runnable threads call these at once. Only Allocate and Collect may suspend.
class Heap {
 public:
  virtual ~Heap() = default;

  // A zeroed object, with `length` elements if the class has elements, or null if there is no
  // room. It may collect if thread.may_suspend().
  virtual Object* Allocate(Thread& thread, const Class& type, int32_t length) = 0;

  // Collects now, inside a Runtime::SuspendAll of its own, whose failure it passes on.
  virtual Status Collect(Thread& thread) = 0;

  virtual const Class& ClassOf(const Object* object) const = 0;
  virtual int32_t Length(const Object* object) const = 0;
  virtual std::byte* Data(Object* object) const = 0;  // The first field or element.

  // Keeps an object where it is, for a critical section. Pins nest.
  virtual void Pin(Object* object) = 0;
  virtual void Unpin(Object* object) = 0;

  // The reference at an offset from Data. Override these for barriers.
  virtual Object* LoadReference(Object* holder, size_t offset);
  virtual void StoreReference(Object* holder, size_t offset, Object* value);

  // Asked for a class that the runtime does not know, under a lock, as ClassSource::Describe is.
  virtual std::optional<ClassDescription> DescribeClass(std::string_view /*name*/) { return {}; }

  // If every object holds its `const Class*` at one offset, that offset, for guards in machine
  // code.
  virtual std::optional<int32_t> class_offset() const { return {}; }

  // Asked by Pause::VisitRoots of each reference in a stub's frame, which is passed over if this is
  // false. A thread that is ending inside a native may have written anything there.
  virtual bool MayBeObject(const void* /*address*/) const { return true; }
};

struct DefaultHeapOptions {
  size_t limit = size_t{1} << 30;          // Of live objects, in bytes.
  size_t collect_after = size_t{4} << 20;  // Bytes allocated, or the live bytes if they are more.
  bool poison = false;  // Overwrite the old copies, and end the process at a root that is stale.
};

// A copying collector. Each collection moves every object that is not pinned.
class DefaultHeap : public Heap {
 public:
  static constexpr int32_t kClassOffset = 8;

  static std::unique_ptr<DefaultHeap> Create(const DefaultHeapOptions& options = {});

  virtual uint64_t collections() const = 0;
  virtual size_t bytes_in_use() const = 0;

  // Whether this is the current address of an object. For checks: it takes a lock and searches.
  virtual bool IsObject(const void* address) const = 0;
};

}  // namespace gangway::host
