// The callbacks that lead into one runtime, and how their stubs find a thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>

#include <gangway/callback.h>
#include <gangway/host/runtime.h>

namespace gangway::host {

class HostRuntime;

// A callback's place in a list. Either may be destroyed first.
class CallbackLink {
 public:
  CallbackLink() = default;
  CallbackLink(CallbackLink&&) = delete;
  ~CallbackLink();

  std::shared_ptr<const void> owner;  // Of the callback's data.

 private:
  friend class CallbackList;

  gangway_callback* record_ = nullptr;
  CallbackLink* next_ = nullptr;
  CallbackLink** link_ = nullptr;  // What points to this one, while it is in a list.
};

// A thread may call back into any runtime, but is attached to one. So each runtime with callbacks
// has a *slot*: a thread-local word of its own, which is null in the threads of the others.
// The process's mutex guards all this.
class CallbackList {
 public:
  static constexpr size_t kSlots = 64;

  // The `attach` of a callback that leads nowhere.
  static void* Refuse(const gangway_callback* record);

  explicit CallbackList(HostRuntime& runtime) : runtime_(runtime) {}
  ~CallbackList();

  // Fills in the record, for as long as `link` lasts.
  Status Connect(CallbackLink& link, gangway_callback& record, gangway_code handler, void* data);
  // The same, for as long as the runtime lasts.
  Status ConnectForGood(gangway_callback& record, gangway_code handler, void* data,
                        std::shared_ptr<const void> owner);

  // From now on, every callback returns zero.
  void Close();

 private:
  Status ClaimSlot();

  HostRuntime& runtime_;
  std::optional<size_t> slot_;
  bool is_closed_ = false;
  CallbackLink* first_ = nullptr;
  std::forward_list<CallbackLink> own_links_;
};

}  // namespace gangway::host
