#include <gangway/host/class_path.h>

#include <algorithm>
#include <set>

#include <gangway/host/jit.h>

#include "class_index.h"
#include "failures.h"
#include "this_thread.h"

namespace gangway::host {
namespace {

bool HasFlag(uint32_t access_flags, uint32_t flag) { return (access_flags & flag) != 0; }

MethodDescription DescribeMethod(const MemberInfo& method) {
  return {.name = method.name,
          .descriptor = method.descriptor,
          .is_static = HasFlag(method.access_flags, kAccessStatic),
          .is_synchronized = HasFlag(method.access_flags, kAccessSynchronized),
          .is_native = HasFlag(method.access_flags, kAccessNative) && method.name != "<clinit>",
          .is_private = HasFlag(method.access_flags, kAccessPrivate),
          .kind = method.has_critical_native ? Kind::kCritical
                  : method.has_fast_native   ? Kind::kFast
                                             : Kind::kNormal};
}

FieldDescription DescribeField(const ClassInfo& info, size_t index, bool has_initializer) {
  const MemberInfo& field = info.fields[index];
  FieldDescription description = {field.name, field.descriptor,
                                  HasFlag(field.access_flags, kAccessStatic)};
  const auto constant = info.constants.find(index);
  if (constant == info.constants.end()) {
    description.is_set_by_bytecode =
        has_initializer && description.is_static && HasFlag(field.access_flags, kAccessFinal);
  } else if (const auto* text = std::get_if<std::string>(&constant->second)) {
    description.constant = *text;
  } else {
    description.constant = Value{std::get<uint64_t>(constant->second)};
  }
  return description;
}

ClassDescription DescribeInfo(const ClassInfo& info) {
  ClassDescription type = {.name = info.name,
                           .super_class = info.super_name,
                           .interfaces = info.interfaces,
                           .is_interface = HasFlag(info.access_flags, kAccessInterface),
                           .is_abstract = HasFlag(info.access_flags, kAccessAbstract)};
  const bool has_initializer = std::ranges::count(info.methods, "<clinit>", &MemberInfo::name) != 0;
  for (size_t i = 0; i < info.fields.size(); ++i) {
    type.fields.push_back(DescribeField(info, i, has_initializer));
  }
  for (const MemberInfo& method : info.methods) type.methods.push_back(DescribeMethod(method));
  return type;
}

void AddNativesNamed(const ClassInfo& info, std::string_view name, std::vector<Method>& natives) {
  for (const MemberInfo& member : info.methods) {
    if (member.name != name) continue;
    const MethodDescription m = DescribeMethod(member);
    if (!m.is_native) continue;
    natives.push_back({info.name, m.name, m.descriptor, {m.kind, m.is_static, m.is_synchronized}});
  }
}

Result<std::vector<Method>> NativesIn(const ClassIndex& index, bool in_jmods,
                                      std::string_view short_name) {
  const size_t dot = short_name.rfind('.');
  const std::string_view name = short_name.substr(dot + 1);
  std::string owner = dot == short_name.npos ? "" : "/" + std::string(short_name.substr(0, dot));
  std::ranges::replace(owner, '.', '/');

  // A class may be hidden by an earlier one of its name, so it is then found as a runtime would.
  std::set<std::string> owners;
  const Status visited = index.Visit(
      in_jmods, owner.substr(owner.rfind('/') + 1), [&](ClassInfo info, const std::string&) {
        if (("/" + info.name).ends_with(owner) &&
            std::ranges::count(info.methods, name, &MemberInfo::name) != 0) {
          owners.insert(std::move(info.name));
        }
        return Status();
      });
  if (!visited) return visited.error();
  std::vector<Method> natives;
  for (const std::string& class_name : owners) {
    const FoundClass found = index.Find(class_name);
    if (!found) return found.error();
    if (*found) AddNativesNamed(**found, name, natives);
  }
  std::ranges::sort(natives);
  return natives;
}

}  // namespace

ClassPath::ClassPath(std::unique_ptr<ClassIndex> index, const CodeCacheOptions& cache)
    : index_(std::move(index)), cache_(cache) {}

ClassPath::~ClassPath() = default;

Result<std::shared_ptr<ClassPath>> ClassPath::Open(std::span<const std::string> entries,
                                                   const ClassPathOptions& options) {
  const os::NoCancellation no_cancellation;
  return ErrorIfNoMemory([&]() -> Result<std::shared_ptr<ClassPath>> {
    auto index = std::make_unique<ClassIndex>(options.takes_any_input);
    for (const std::string& entry : entries) {
      if (const Status added = index->Add(entry); !added) return added.error();
    }
    return std::shared_ptr<ClassPath>(new ClassPath(std::move(index), options.cache));
  });
}

Result<std::optional<ClassDescription>> ClassPath::Describe(std::string_view name) const {
  return ErrorIfNoMemory([&]() -> Result<std::optional<ClassDescription>> {
    // A name with a dot could lead out of a folder, and one with a zero would end early.
    if (name.find_first_of(std::string_view(".\0", 2)) != name.npos) {
      return std::optional<ClassDescription>();
    }
    const FoundClass found = index_->Find(name);
    if (!found) return found.error();
    return *found ? std::optional(DescribeInfo(**found)) : std::nullopt;
  });
}

std::string ClassPath::WhyMissing() const {
  return index_->first_fault().empty() ? "" : "the class path passed over " + index_->first_fault();
}

Result<ClassSource::NativeLinker> ClassPath::LinkerFor(Runtime& runtime) const {
  return ErrorIfNoMemory([&]() -> Result<NativeLinker> {
    Result<std::unique_ptr<Jit>> made = Jit::Create(runtime, cache_);
    if (!made) return made.error();
    return NativeLinker(
        [jit = std::shared_ptr<Jit>(*std::move(made))](Thread& thread, const Method& method) {
          const Result<const MethodRecord*> record = jit->DeclareNative(thread, method);
          return record ? Status() : record.error();
        });
  });
}

Result<std::vector<Method>> ClassPath::FindNatives(std::string_view short_name) const {
  const os::NoCancellation no_cancellation;
  return ErrorIfNoMemory([&] {
    Result<std::vector<Method>> natives = NativesIn(*index_, /*in_jmods=*/false, short_name);
    return natives && natives->empty() ? NativesIn(*index_, /*in_jmods=*/true, short_name)
                                       : natives;
  });
}

}  // namespace gangway::host
