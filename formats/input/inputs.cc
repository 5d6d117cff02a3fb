#include "inputs.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "errors.h"
#include "header_rows.h"
#include "input_walker.h"
#include "method_list.h"
#include "method_merger.h"
#include "method_selector.h"
#include "text.h"

namespace gangway {
namespace {

// The JVM ignores the flags of a class initialiser.
bool IsNative(const MemberInfo& member) {
  return (member.access_flags & kAccessNative) != 0 && member.name != "<clinit>";
}

Method ToMethod(const ClassInfo& owner, const MemberInfo& native) {
  const Kind kind = native.has_critical_native ? Kind::kCritical
                    : native.has_fast_native   ? Kind::kFast
                                               : Kind::kNormal;
  return {owner.name,
          native.name,
          native.descriptor,
          {.kind = kind,
           .is_static = (native.access_flags & kAccessStatic) != 0,
           .is_synchronized = (native.access_flags & kAccessSynchronized) != 0}};
}

Status CheckDeclaration(const Method& method, const MemberInfo& native) {
  if (native.has_fast_native && native.has_critical_native) {
    return Error{"a method cannot be both @FastNative and @CriticalNative"};
  }
  // A damaged class with no name must not pass for a C function.
  if (method.class_name.empty()) return Error{"the class name is empty"};
  return CheckMethod(method);
}

// Each native method gets a copy of its class's name.
uint64_t TextSize(const ClassInfo& info) {
  uint64_t size = info.name.size() + info.super_name.size();
  for (const std::string& name : info.interfaces) size += name.size();
  for (const auto* members : {&info.fields, &info.methods}) {
    for (const MemberInfo& member : *members) {
      size += member.name.size() + member.descriptor.size();
      if ((member.access_flags & kAccessNative) != 0) size += info.name.size();
    }
  }
  return size;
}

// Selects before it checks or merges, so that a pattern can leave out a method that is at fault.
class NativeCollector {
 public:
  NativeCollector(MethodSelector selector, const InputLimits& limits, const HeaderReader& headers)
      : selector_(std::move(selector)),
        merger_(limits.method_memory),
        header_rows_(selector_, merger_, headers) {}

  // Of all the natives so far, selected or not.
  uint64_t count() const { return count_; }

  Status AddClass(const ClassInfo& info, const std::string& place) {
    for (const MemberInfo& member : info.methods) {
      if (!IsNative(member)) continue;
      Method method = ToMethod(info, member);
      if (!CountAndSelect(method)) {
        if (Status status = LeaveOut(method); !status) return status;
        continue;
      }
      if (Status status = CheckDeclaration(method, member); !status) {
        return ErrorIn(Quoted(info.name + "." + member.name + member.descriptor), status.error());
      }
      if (Status status = Add(std::move(method), place, /*line=*/0); !status) return status;
    }
    return {};
  }

  Status AddList(std::string_view bytes, const std::string& place) {
    return ParseMethodList(bytes, place, [&](Method method, uint32_t line) {
      if (method.class_name.empty()) {
        ++count_;
        const Result<bool> is_kept = header_rows_.AddListed(method, place, line);
        if (!is_kept) return Status(is_kept.error());
        return *is_kept ? Status() : LeaveOut(method);
      }
      return CountAndSelect(method) ? Add(std::move(method), place, line) : LeaveOut(method);
    });
  }

  Status AddHeader(HeaderContents header) {
    const Result<size_t> count = header_rows_.AddHeader(std::move(header));
    if (!count) return count.error();
    count_ += *count;
    return {};
  }

  Status Finish(NativeMethods& result) && {
    const auto explain = std::bind_front(&HeaderRows::WhyMissing, &header_rows_);
    if (Status status = selector_.CheckAllMatched(explain); !status) return status;
    Result<std::vector<Method>> methods = std::move(merger_).Merge();
    if (!methods) return methods.error();
    result.methods = *std::move(methods);
    result.left_out = std::move(left_out_);
    std::move(header_rows_).Finish(result);
    return {};
  }

 private:
  bool CountAndSelect(const Method& method) {
    ++count_;
    return selector_.Keeps(method);
  }

  Status LeaveOut(const Method& method) {
    left_out_[method.class_name].insert(method.name);
    return merger_.CountMemory(method);
  }

  Status Add(Method method, const std::string& place, uint32_t line) {
    if (Status status = selector_.Adjust(method); !status) return status;
    return merger_.Add(std::move(method), place, line);
  }

  MethodSelector selector_;
  MethodMerger merger_;
  NamesByClass left_out_;
  HeaderRows header_rows_;
  uint64_t count_ = 0;
};

}  // namespace

Result<NativeMethods> ReadMethods(std::span<const std::string> paths, const Selection& selection,
                                  const InputLimits& limits, const HeaderReader& headers) {
  Result<MethodSelector> selector = MethodSelector::Of(selection);
  if (!selector) return selector.error();
  NativeCollector collector(*std::move(selector), limits, headers);
  PlacedClassVisitor add_class;
  InputWalker walker(
      {.on_store = [&](const FoundStore& found) { return found.classes->Visit("", add_class); },
       .on_list = std::bind_front(&NativeCollector::AddList, &collector),
       .limits = limits});
  add_class = [&](const ClassInfo& info, const std::string& place) {
    const Status spent = walker.Spend(TextSize(info));
    return spent ? collector.AddClass(info, place) : spent;
  };

  NativeMethods result;
  std::set<std::string> files;
  const auto add_header = [&](const std::string& input) -> Status {
    Result<HeaderContents> header = headers.read(input);
    if (!header) return header.error();
    files.insert(header->files.begin(), header->files.end());
    return collector.AddHeader(*std::move(header));
  };
  std::set<std::string_view> seen;
  // A list's lines are checked against the headers as they come.
  const auto is_a_header = [&](std::string_view path) { return headers.read && IsHeader(path); };
  std::vector<std::string> in_order(paths.begin(), paths.end());
  std::ranges::stable_partition(in_order, is_a_header);
  for (const std::string& path : in_order) {
    if (!seen.insert(path).second) continue;
    const uint64_t count_before = collector.count();
    const bool is_header = is_a_header(path);
    if (Status status = is_header ? add_header(path) : walker.Walk(path); !status)
      return status.error();
    if (collector.count() == count_before) {
      result.notes.push_back(
          OneLine(InputName(path)) +
          (is_header ? ": no functions of its own: see --all-headers" : ": no native methods"));
    }
  }

  const bool has_natives = collector.count() != 0;
  if (Status status = std::move(collector).Finish(result); !status) return status.error();
  files.insert(walker.files().begin(), walker.files().end());
  result.files.assign(files.begin(), files.end());
  if (result.methods.empty() && (has_natives || paths.empty())) {
    result.notes.emplace_back("no native methods are selected");
  }
  return result;
}

}  // namespace gangway
