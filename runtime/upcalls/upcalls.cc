// Binding an object's upcalls, and what happens to the exceptions that their handlers leave.
#include <gangway/host/upcalls.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <span>

#include "host_layout.h"
#include "host_runtime.h"
#include "linking/linker.h"
#include "text.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

Status CheckUpcallTable(const gangway_upcall_table& table, Transition transition) {
  if (table.version != GANGWAY_UPCALL_TABLE_VERSION) {
    return Error{"the upcall table has version " + std::to_string(table.version) +
                     ", which this runtime does not read: generate the stubs again",
                 ErrorCode::kUnsupported};
  }
  if (Status fits = CheckTable(*table.table, transition); !fits) return fits;
  if (!IsHostFingerprint(table.fingerprint, UpcallFingerprint)) {
    return Error{"the upcalls' layout is not this runtime's: generate them with --profile host",
                 ErrorCode::kBadProfile};
  }
  if (static_cast<Entry>(table.table->entry) == Entry::kRegisters) {
    return Error{"no C++ handler has the `registers` entry: generate the upcalls with another",
                 ErrorCode::kUnsupported};
  }
  return {};
}

// A record that is still zero would crash its first caller.
void MakeUnboundUpcallsRefuse(std::span<const gangway_upcall> upcalls) {
  const std::lock_guard lock(ProcessMutex());
  for (const gangway_upcall& upcall : upcalls) {
    if (!upcall.callback->attach) upcall.callback->attach = CallbackList::Refuse;
  }
}

}  // namespace

Status BindRawUpcall(Runtime& runtime, const gangway_upcall_table& table, gangway_code function,
                     gangway_code handler, void* data, std::shared_ptr<const void> owner) {
  return ErrorIfNoMemory([&]() -> Status {
    if (Status fits = CheckUpcallTable(table, runtime.transition()); !fits) return fits;
    const std::span upcalls(table.upcalls, table.upcall_count);
    const auto upcall = std::ranges::find(upcalls, function, &gangway_upcall::function);
    if (upcall == upcalls.end()) {
      return Error{"the function is not one of the table's upcalls", ErrorCode::kNotFound};
    }
    auto refuse = [&](const Error& cause) {
      return ErrorIn("cannot bind " + Quoted(table.table->strings + upcall->method->name), cause);
    };
    if (!handler) return refuse({"the handler is null"});
    if (upcall->method->kind == GANGWAY_KIND_CRITICAL) {
      return refuse({"a critical upcall enters no runtime, so set its record's handler yourself"});
    }
    MakeUnboundUpcallsRefuse(upcalls);
    const Status connected = HostRuntime::From(runtime).callbacks.ConnectForGood(
        *upcall->callback, handler, data, std::move(owner));
    return connected ? connected : refuse(connected.error());
  });
}

void upcall_internal::RaiseCaughtException(Thread& thread) {
  if (!std::current_exception()) throw;  // It is no C++ exception.
  try {
    throw;
  } catch (const std::bad_alloc&) {
    HostThread::From(thread).RaiseOutOfMemory();
  } catch (const std::exception& exception) {
    thread.Raise("java/lang/RuntimeException", exception.what());
  } catch (...) {
    thread.Raise("java/lang/RuntimeException", "a C++ exception was thrown");
  }
}

// A downcall that waits below delivers the exception once C has returned to it.
void HostThread::EndUpcallWithException() {
  if (top_upcall()->top_frame) return;
  Rooted exception(*this, std::exchange(exception_, nullptr));
  const Frame frame(*this, nullptr);
  IfMemoryAllows([&] {
    const Options& options = runtime_.options;
    if (options.on_uncaught) return options.on_uncaught(*this, exception.slot());
    options.on_warning("a callback on thread " + Quoted(name()) +
                       " returns zero: " + runtime_.Describe(exception.get()));
  });
  exception_ = nullptr;
}

}  // namespace gangway::host
