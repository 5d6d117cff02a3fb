#include "callback_list.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <utility>

#include "host_runtime.h"
#include "this_thread.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

using AttachFunction = void* (*)(const gangway_callback*);

constinit thread_local HostThread* threads_by_slot[CallbackList::kSlots] = {};
constinit HostVm* vms_by_slot[CallbackList::kSlots] = {};

HostVm* VmInSlot(size_t slot) {
  const std::lock_guard lock(ProcessMutex());
  return vms_by_slot[slot];
}

// A library's thread is a daemon: nothing says when it will end, so no shutdown may wait for it.
HostThread* AttachForCallback(HostRuntime& runtime) {
  const Result<HostThread*> thread = runtime.AttachThread({}, true, false);
  if (thread) {
    (*thread)->BecomeNative();
    return *thread;
  }
  if (!runtime.threads.is_closed()) {
    IfMemoryAllows([&] { runtime.Warn("a callback returns zero: " + thread.error().message); });
  }
  return nullptr;
}

// C may be about to read errno.
HostThread* FillSlot(size_t slot) {
  const ScopeExit restore([saved_errno = errno] { errno = saved_errno; });
  HostVm* const vm = VmInSlot(slot);
  if (!vm) return nullptr;
  const HostVm::Use use(vm);
  if (!use.runtime()) return nullptr;
  HostThread* thread = use.runtime()->AttachedThread();
  if (!thread) thread = AttachForCallback(*use.runtime());
  if (thread) thread->callback_slot = &threads_by_slot[slot];
  return threads_by_slot[slot] = thread;
}

template <size_t kSlot>
void* AttachInSlot(const gangway_callback*) {
  HostThread* const thread = threads_by_slot[kSlot];
  return static_cast<Thread*>(thread ? thread : FillSlot(kSlot));
}

constexpr auto kAttachFunctions = []<size_t... kSlot>(std::index_sequence<kSlot...>) {
  return std::array<AttachFunction, sizeof...(kSlot)>{AttachInSlot<kSlot>...};
}(std::make_index_sequence<CallbackList::kSlots>());

// Stubs read a record with no lock.
template <typename T>
void SetField(T& field, std::type_identity_t<T> value) {
  std::atomic_ref(field).store(value, std::memory_order_release);
}

}  // namespace

CallbackLink::~CallbackLink() {
  const std::lock_guard lock(ProcessMutex());
  if (!link_) return;
  *link_ = next_;
  if (next_) next_->link_ = link_;
}

void* CallbackList::Refuse(const gangway_callback*) { return nullptr; }

// No thread is attached, so the slot is null in all of them.
CallbackList::~CallbackList() {
  Close();
  const std::lock_guard lock(ProcessMutex());
  if (slot_) vms_by_slot[*slot_] = nullptr;
}

Status CallbackList::ClaimSlot() {
  if (is_closed_) return Error{"the runtime has shut down", ErrorCode::kBadState};
  if (slot_) return {};
  const size_t slot = std::ranges::find(vms_by_slot, nullptr) - std::begin(vms_by_slot);
  if (slot == kSlots) {
    return Error{"64 runtimes have upcalls, which is the limit", ErrorCode::kBadState};
  }
  slot_ = slot;
  vms_by_slot[slot] = &runtime_.java_vm;
  return {};
}

Status CallbackList::Connect(CallbackLink& link, gangway_callback& record, gangway_code handler,
                             void* data) {
  // The loader has a lock of its own, under which a library's constructor may come here.
  static constinit std::atomic<intptr_t> known_offset = -1;
  if (known_offset == -1) known_offset = os::FixedThreadOffset(threads_by_slot);

  const std::lock_guard lock(ProcessMutex());
  if (Status claimed = ClaimSlot(); !claimed) return claimed;
  const AttachFunction attach = kAttachFunctions[*slot_];
  if (record.attach != attach && std::ranges::count(kAttachFunctions, record.attach) != 0) {
    return Error{"another runtime in this process has it bound", ErrorCode::kBadState};
  }
  link.record_ = &record;
  link.next_ = std::exchange(first_, &link);
  link.link_ = &first_;
  if (link.next_) link.next_->link_ = &link.next_;

  SetField(record.data, data);
  SetField(record.handler, handler);
  SetField(record.attach, attach);
  const intptr_t offset = known_offset;
  SetField(record.thread_offset, offset == 0 ? 0 : offset + *slot_ * sizeof(void*));
  return {};
}

Status CallbackList::ConnectForGood(gangway_callback& record, gangway_code handler, void* data,
                                    std::shared_ptr<const void> owner) {
  std::forward_list<CallbackLink> link(1);
  link.front().owner = std::move(owner);
  if (Status connected = Connect(link.front(), record, handler, data); !connected) return connected;
  const std::lock_guard lock(ProcessMutex());
  own_links_.splice_after(own_links_.before_begin(), link);
  return {};
}

void CallbackList::Close() {
  const std::lock_guard lock(ProcessMutex());
  is_closed_ = true;
  for (CallbackLink* link = std::exchange(first_, nullptr); link; link = link->next_) {
    SetField(link->record_->attach, Refuse);
    SetField(link->record_->thread_offset, 0);
    link->link_ = nullptr;
  }
}

}  // namespace gangway::host
