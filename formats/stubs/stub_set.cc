#include "stub_set.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "errors.h"
#include "index_table.h"
#include "text.h"

namespace gangway {
namespace {

std::string_view CodeOf(const CodeBlob& blob) {
  return {reinterpret_cast<const char*>(blob.code.data()), blob.code.size()};
}

class StubSetBuilder {
 public:
  explicit StubSetBuilder(StubSet& set)
      : set_(set), shapes_(set.methods.size()), code_(set.methods.size()) {}

  Status Add(const Method& method) {
    const Result<Shape> shape = Shape::Of(method);
    if (!shape) return shape.error();
    std::string name = "stub_" + Name(*shape);
    const uint32_t index = shapes_.FindOrAdd(
        name, set_.shapes.size(), [&](uint32_t i) { return set_.shapes[i].name == name; });
    if (shape->is_upcall() && !set_.trampoline) {
      set_.trampoline = MakeRelativeTrampoline(set_.generator.target());
    }
    if (index == set_.shapes.size()) {
      const Result<uint32_t> stub = AddStub(*shape, name);
      if (!stub) return stub.error();
      const auto method_index = static_cast<uint32_t>(set_.shape_of_method.size());
      set_.shapes.push_back({std::move(name), *stub, method_index});
    }
    set_.shape_of_method.push_back(index);
    return {};
  }

 private:
  Result<uint32_t> AddStub(const Shape& shape, const std::string& name) {
    const Result<std::optional<uint32_t>> binder = AddBinder(shape);
    if (!binder) return binder.error();
    Result<CodeBlob> blob = set_.generator.Stub(shape);
    if (!blob) return blob.error();
    const uint32_t index = code_.FindOrAdd(CodeOf(*blob), set_.stubs.size(), [&](uint32_t i) {
      return set_.stubs[i].binder == *binder && set_.functions[set_.stubs[i].code].blob == *blob;
    });
    if (index == set_.stubs.size())
      set_.stubs.push_back({AddFunction(name, *std::move(blob)), *binder});
    return index;
  }

  // A binder keeps every argument register, so little of the signature matters to it.
  Result<std::optional<uint32_t>> AddBinder(const Shape& shape) {
    std::optional<uint32_t>& binder =
        binders_[{shape.form(), shape.modifiers(), shape.has_vectors()}];
    if (binder || shape.modifiers().is_upcall ||
        !set_.generator.layout().Has(LayoutField::kResolve))
      return binder;
    Result<CodeBlob> blob = set_.generator.Binder(shape);
    if (!blob) return blob.error();
    for (const auto& [key, known] : binders_) {
      if (known && set_.functions[*known].blob == *blob) return binder = known;
    }
    return binder = AddFunction("binder_" + std::to_string(binder_count_++), *std::move(blob));
  }

  uint32_t AddFunction(const std::string& name, CodeBlob blob) {
    set_.functions.push_back({name, std::move(blob)});
    return set_.functions.size() - 1;
  }

  StubSet& set_;
  IndexTable shapes_;
  IndexTable code_;
  std::map<std::tuple<Form, Modifiers, bool>, std::optional<uint32_t>> binders_;
  int binder_count_ = 0;
};

}  // namespace

Status CheckPrefix(std::string_view prefix) {
  constexpr size_t kLongest = 200;
  auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  auto is_allowed = [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  if (prefix.empty() || prefix.size() > kLongest || is_digit(prefix.front()) ||
      !std::ranges::all_of(prefix, is_allowed)) {
    return Error{"prefix " + Quoted(prefix) +
                 " is not a C identifier: use up to 200 ASCII letters, digits and underscores, "
                 "with no digit first"};
  }
  if (prefix == "gangway") {
    return Error{"prefix 'gangway' would give the table the name of its type: choose another"};
  }
  return {};
}

Result<StubSet> GenerateStubs(const Generator& generator, std::span<const Method> methods,
                              std::string_view prefix) {
  if (Status status = CheckPrefix(prefix); !status) return status.error();
  StubSet set = {.generator = generator, .prefix = std::string(prefix), .methods = methods};
  set.shape_of_method.reserve(methods.size());
  StubSetBuilder builder(set);
  for (const Method& method : methods) {
    if (Status status = builder.Add(method); !status) {
      return ErrorIn(Quoted(ToString(method)), status.error());
    }
  }
  return set;
}

Status AddGenericStubs(StubSet& set, uint32_t trampolines) {
  Result<GenericStubs> generic = set.generator.Generic();
  if (!generic) return generic.error();
  set.generic = *std::move(generic);
  set.generic_trampolines = trampolines;
  set.trampoline = MakeRelativeTrampoline(set.generator.target());
  return {};
}

}  // namespace gangway
