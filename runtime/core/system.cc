// System.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core_call.h"

namespace gangway::host {
namespace {

Value GetProperty(CoreCall& c) {
  if (const auto value = PropertyNamed(c, c.Text(c.arguments[0].l))) return c.String(*value);
  return c.arguments.size() > 1 ? c.arguments[1] : Value{};
}

Value SetProperty(CoreCall& c) {
  const std::string name = c.Text(c.arguments[0].l);
  const std::optional<std::string> before = PropertyNamed(c, name);
  c.host.side_tables.SetProperty(name, c.Text(c.arguments[1].l));
  return before ? c.String(*before) : Value{};
}

Value GetEnvironment(CoreCall& c) {
  const char* value = std::getenv(c.Text(c.arguments[0].l).c_str());
  return value ? c.String(value) : Value{};
}

Value LoadFrom(CoreCall& c, const std::string& path) {
  const Status loaded = c.host.libraries.Load(c.thread, path);
  if (loaded) return {};
  if (loaded.error().code == ErrorCode::kOutOfMemory) throw std::bad_alloc();
  c.Throw("UnsatisfiedLinkError", loaded.error().message);
}

Value LoadByPath(CoreCall& c) {
  const std::string path = c.Text(c.arguments[0].l);
  if (path.starts_with('/')) return LoadFrom(c, path);
  c.Throw("UnsatisfiedLinkError", "Expecting an absolute path of the library: " + path);
}

// After java.library.path, the system's loader looks where it always does.
Value LoadByName(CoreCall& c) {
  const std::string name = c.Text(c.arguments[0].l);
  if (name.find('/') != name.npos) {
    c.Throw("UnsatisfiedLinkError", "a library's name has no slash: " + name);
  }
  const std::string file = "lib" + name + ".so";
  if (c.host.libraries.HasFile(file)) return {};
  if (Libraries::IsLinkedIn(file)) return LoadFrom(c, file);
  const std::string folders = PropertyNamed(c, "java.library.path").value_or("");
  for (size_t start = 0; start < folders.size();) {
    const size_t end = std::min(folders.find(':', start), folders.size());
    const std::string path = (end == start ? "." : folders.substr(start, end - start)) + "/" + file;
    std::error_code unreadable;
    if (std::filesystem::exists(path, unreadable)) return LoadFrom(c, path);
    start = end + 1;
  }
  const Status loaded = c.host.libraries.Load(c.thread, file);
  if (loaded) return {};
  c.Throw("UnsatisfiedLinkError",
          "no " + name + " in java.library.path: " + folders + " (" + loaded.error().message + ")");
}

Value CopyArray(CoreCall& c) {
  Object* from = c.object(0);
  Object* to = c.object(2);
  const Class& type = c.heap.ClassOf(from);
  const Class& other = c.heap.ClassOf(to);
  if (!type.name.starts_with('[') || !other.name.starts_with('[') ||
      type.element_type != other.element_type) {
    c.Throw("ArrayStoreException", type.name + " cannot be copied to " + other.name);
  }
  const jint start = c.arguments[1].i;
  const jint at = c.arguments[3].i;
  const jint count = c.arguments[4].i;
  c.CheckRange(start, count, c.heap.Length(from), "ArrayIndexOutOfBoundsException");
  c.CheckRange(at, count, c.heap.Length(to), "ArrayIndexOutOfBoundsException");
  const size_t size = type.element_size;
  if (type.element_class) {
    CopyReferences(c, from, start, to, at, count);
  } else {
    std::memmove(c.heap.Data(to) + at * size, c.heap.Data(from) + start * size, count * size);
  }
  return {};
}

template <typename Clock, typename Unit>
Value ReadClock(CoreCall&) {
  return {.j = std::chrono::duration_cast<Unit>(Clock::now().time_since_epoch()).count()};
}

Value CollectGarbage(CoreCall& c) {
  static_cast<void>(c.heap.Collect(c.thread));  // It is only a hint.
  return {};
}

constexpr CoreMember kSystemMembers[] = {
    {"static <clinit>()V", [](CoreCall& c) -> Value { c.Refuse("a JVM sets its fields"); }},
    {"static load(LString;)V", LoadByPath},
    {"static loadLibrary(LString;)V", LoadByName},
    {"static mapLibraryName(LString;)LString;",
     [](CoreCall& c) { return c.String("lib" + c.Text(c.arguments[0].l) + ".so"); }},
    {"static getProperty(LString;)LString;", GetProperty},
    {"static getProperty(LString;LString;)LString;", GetProperty},
    {"static setProperty(LString;LString;)LString;", SetProperty},
    {"static getenv(LString;)LString;", GetEnvironment},
    {"static lineSeparator()LString;", [](CoreCall& c) { return c.String("\n"); }},
    {"static arraycopy(LObject;ILObject;II)V", CopyArray},
    {"static identityHashCode(LObject;)I",
     [](CoreCall& c) {
       return Value{.i = c.self() ? c.host.side_tables.IdentityHash(c.self()) : 0};
     }},
    {"static currentTimeMillis()J",
     ReadClock<std::chrono::system_clock, std::chrono::milliseconds>},
    {"static nanoTime()J", ReadClock<std::chrono::steady_clock, std::chrono::nanoseconds>},
    {"static gc()V", CollectGarbage},
};

constexpr CoreClass kSystemClasses[] = {{"System", "", kSystemMembers}};

}  // namespace

void CopyReferences(CoreCall& c, Object* from, size_t start, Object* to, size_t at, size_t count) {
  const Class& wanted = *c.heap.ClassOf(to).element_class;
  const bool is_backwards = from == to && at > start;
  for (size_t n = 0; n < count; ++n) {
    const size_t i = is_backwards ? count - 1 - n : n;
    Object* element = c.heap.LoadReference(from, (start + i) * sizeof(void*));
    if (element && !c.heap.ClassOf(element).IsSubtypeOf(wanted)) {
      c.Throw("ArrayStoreException", c.heap.ClassOf(element).name);
    }
    c.heap.StoreReference(to, (at + i) * sizeof(void*), element);
  }
}

std::span<const CoreClass> SystemClasses() { return kSystemClasses; }

}  // namespace gangway::host
