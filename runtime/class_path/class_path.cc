#include <gangway/host/class_path.h>

#include <algorithm>
#include <set>

#include "class_description.h"
#include "class_index.h"
#include "failures.h"
#include "this_thread.h"

namespace gangway::host {
namespace {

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

ClassPath::ClassPath(std::unique_ptr<ClassIndex> index) : index_(std::move(index)) {}

ClassPath::~ClassPath() = default;

Result<std::shared_ptr<ClassPath>> ClassPath::Open(std::span<const std::string> entries,
                                                   const ClassPathOptions& options) {
  const os::NoCancellation no_cancellation;
  return ErrorIfNoMemory([&]() -> Result<std::shared_ptr<ClassPath>> {
    auto index = std::make_unique<ClassIndex>(options.takes_any_input);
    for (const std::string& entry : entries) {
      if (const Status added = index->Add(entry); !added) return added.error();
    }
    return std::shared_ptr<ClassPath>(new ClassPath(std::move(index)));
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

Result<std::vector<Method>> ClassPath::FindNatives(std::string_view short_name) const {
  const os::NoCancellation no_cancellation;
  return ErrorIfNoMemory([&] {
    Result<std::vector<Method>> natives = NativesIn(*index_, /*in_jmods=*/false, short_name);
    return natives && natives->empty() ? NativesIn(*index_, /*in_jmods=*/true, short_name)
                                       : natives;
  });
}

}  // namespace gangway::host
