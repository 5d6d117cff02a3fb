#include "constant_pool.h"

#include <optional>
#include <utility>

#include "classes/java_text.h"
#include "text.h"

namespace gangway::host {

ByteReader ConstantPool::Body(uint32_t index, ConstantTag tag) {
  if (TagAt(index) != tag)
    state_.Fail("constant " + std::to_string(index) + " is of the wrong type");
  return {state_.ok() ? file_.constants[index].body : "", "a constant", state_};
}

std::string ConstantPool::Text(uint32_t index) {
  ByteReader body = Body(index, ConstantTag::kUtf8);
  std::optional<std::string> text = DecodeModifiedUtf8(body.Take(body.rest().size()));
  if (!text) state_.Fail("constant " + std::to_string(index) + " is not modified UTF-8");
  return std::move(text).value_or("");
}

uint64_t ConstantPool::Bits(uint32_t index) {
  ByteReader body = Body(index, TagAt(index));
  const uint64_t first = body.Big(4);
  return body.rest().empty() ? first : first << 32 | body.Big(4);
}

std::string ConstantPool::ClassName(uint32_t index) {
  std::string name = Text(Body(index, ConstantTag::kClass).Big(2));
  if (name.empty()) state_.Fail("a class has no name");
  return name;
}

std::u16string ConstantPool::String(uint32_t index) {
  return ToUtf16(Text(Body(index, ConstantTag::kString).Big(2)));
}

void ConstantPool::ReadNameAndType(uint32_t index, PoolSymbol& symbol) {
  ByteReader body = Body(index, ConstantTag::kNameAndType);
  symbol.name = Text(body.Big(2));
  symbol.descriptor = Text(body.Big(2));
}

void ConstantPool::ReadMember(uint32_t index, bool is_field, PoolSymbol& symbol) {
  using enum ConstantTag;
  const ConstantTag method_tag = TagAt(index) == kMethodref ? kMethodref : kInterfaceMethodref;
  ByteReader body = Body(index, is_field ? kFieldref : method_tag);
  symbol.owner = ClassName(body.Big(2));
  ReadNameAndType(body.Big(2), symbol);
  // The core classes keep addresses in fields of such names.
  if (symbol.name.starts_with('<') && (is_field || symbol.name != "<init>")) {
    state_.Fail("no instruction may name " + Quoted(symbol.name));
  }
}

// In StringConcatFactory's recipe, \1 stands for the next value and \2 for the next constant.
bool ConstantPool::ReadConcatenation(uint32_t index, PoolSymbol& symbol) {
  ByteReader site = Body(index, ConstantTag::kInvokeDynamic);
  const uint32_t number = site.Big(2);
  ByteReader bootstrap(number < file_.bootstraps.size() ? file_.bootstraps[number] : "",
                       "a bootstrap method", state_);
  ByteReader handle = Body(bootstrap.Big(2), ConstantTag::kMethodHandle);
  handle.Take(1);
  ReadMember(handle.Big(2), /*is_field=*/false, symbol);
  const bool has_recipe = symbol.name == "makeConcatWithConstants";
  ReadNameAndType(site.Big(2), symbol);
  if (symbol.owner != "java/lang/invoke/StringConcatFactory") return false;
  if (!has_recipe) return true;
  bootstrap.Take(2);
  symbol.texts.emplace_back();
  for (const char16_t unit : String(bootstrap.Big(2))) {
    if (unit == 1) {
      symbol.texts.emplace_back();
    } else {
      symbol.texts.back() += unit == 2 ? String(bootstrap.Big(2)) : std::u16string(1, unit);
    }
  }
  return true;
}

}  // namespace gangway::host
