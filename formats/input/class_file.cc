#include "class_file.h"

#include <memory>
#include <utility>

#include "byte_reader.h"
#include "text.h"

namespace gangway {
namespace {

constexpr uint32_t kOldestVersion = 45;
constexpr int kDeepestAnnotation = 256;

class ClassParser {
 public:
  ClassParser(std::string_view bytes, ClassCode& code)
      : state_(bytes.size()), in_(bytes, "it", state_), code_(code) {}

  Result<ClassInfo> Parse() {
    in_.Take(kClassMagic.size() + 2);  // With the minor version.
    if (const uint32_t version = in_.Big(2); version < kOldestVersion) {
      state_.Fail("its version, " + std::to_string(version) + ", is older than Java");
    }
    ReadConstants();

    ClassInfo info;
    info.access_flags = in_.Big(2);
    info.name = ClassName(in_.Big(2));
    if (const uint32_t super = in_.Big(2); super != 0) info.super_name = ClassName(super);
    for (uint32_t n = in_.Big(2); n > 0 && state_.ok(); --n) {
      info.interfaces.push_back(ClassName(in_.Big(2)));
    }
    ReadFields(info);
    ReadMethods(info);
    ReadAttributes([&](std::string_view name, std::string_view body) {
      if (name == "BootstrapMethods") ReadBootstraps(body);
    });
    if (!in_.rest().empty()) state_.Fail("bytes follow its end");

    if (!state_.ok()) return Error{"bad class file: " + state_.fault().message};
    return info;
  }

 private:
  using Tag = ConstantTag;

  void ReadConstants() {
    code_.constants.resize(in_.Big(2));
    for (size_t i = 1; i < code_.constants.size() && state_.ok(); ++i) {
      const auto tag = static_cast<Tag>(in_.Big(1));
      code_.constants[i] = {tag, in_.Take(ReadConstantSize(tag))};
      if (tag == Tag::kLong || tag == Tag::kDouble) ++i;
    }
  }

  size_t ReadConstantSize(Tag tag) {
    switch (tag) {
      case Tag::kUtf8: return in_.Big(2);
      case Tag::kClass:
      case Tag::kString:
      case Tag::kMethodType:
      case Tag::kModule:
      case Tag::kPackage: return 2;
      case Tag::kMethodHandle: return 3;
      case Tag::kInteger:
      case Tag::kFloat:
      case Tag::kFieldref:
      case Tag::kMethodref:
      case Tag::kInterfaceMethodref:
      case Tag::kNameAndType:
      case Tag::kDynamic:
      case Tag::kInvokeDynamic: return 4;
      case Tag::kLong:
      case Tag::kDouble: return 8;
      case Tag::kUnusable: break;
    }
    state_.Fail("a constant has the unknown tag " + std::to_string(static_cast<int>(tag)));
    return 0;
  }

  std::string_view Body(uint32_t index, Tag tag) {
    if (index < code_.constants.size() && code_.constants[index].tag == tag)
      return code_.constants[index].body;
    state_.Fail("constant " + std::to_string(index) + " should be " +
                (tag == Tag::kUtf8    ? "text"
                 : tag == Tag::kClass ? "a class"
                                      : "of its field's type"));
    return {};
  }

  std::string Text(uint32_t index) {
    const std::string_view bytes = Body(index, Tag::kUtf8);
    if (!state_.Spend(bytes.size())) return {};
    std::optional<std::string> text = DecodeModifiedUtf8(bytes);
    if (!text) state_.Fail("constant " + std::to_string(index) + " is not modified UTF-8");
    return std::move(text).value_or("");
  }

  std::string ClassName(uint32_t index) {
    return Text(ByteReader(Body(index, Tag::kClass), "a constant", state_).Big(2));
  }

  MemberInfo ReadMemberHead() {
    MemberInfo member;
    member.access_flags = in_.Big(2);
    member.name = Text(in_.Big(2));
    member.descriptor = Text(in_.Big(2));
    return member;
  }

  void ReadFields(ClassInfo& info) {
    for (uint32_t n = in_.Big(2); n > 0 && state_.ok(); --n) {
      const MemberInfo& field = info.fields.emplace_back(ReadMemberHead());
      ReadAttributes([&](std::string_view name, std::string_view body) {
        if ((field.access_flags & kAccessStatic) == 0 || name != "ConstantValue") return;
        info.constants[info.fields.size() - 1] =
            ValueOf(ByteReader(body, "a constant's index", state_).Big(2), field.descriptor);
      });
    }
  }

  // Section 4.7.2.
  ConstantValue ValueOf(uint32_t index, std::string_view type) {
    if (type == "Ljava/lang/String;") {
      return Text(ByteReader(Body(index, Tag::kString), "a constant", state_).Big(2));
    }
    const Tag tag = type == "J"   ? Tag::kLong
                    : type == "D" ? Tag::kDouble
                    : type == "F" ? Tag::kFloat
                                  : Tag::kInteger;
    uint64_t bits = 0;
    for (const char byte : Body(index, tag)) bits = bits << 8 | static_cast<uint8_t>(byte);
    return bits;
  }

  void ReadMethods(ClassInfo& info) {
    for (uint32_t n = in_.Big(2); n > 0 && state_.ok(); --n) {
      MemberInfo& method = info.methods.emplace_back(ReadMemberHead());
      code_.methods.emplace_back();
      ReadAttributes([&](std::string_view name, std::string_view body) {
        if (name == "Code") code_.methods.back() = body;
        if ((method.access_flags & kAccessNative) != 0 &&
            (name == "RuntimeVisibleAnnotations" || name == "RuntimeInvisibleAnnotations")) {
          ReadAnnotations(body, method);
        }
      });
    }
  }

  // Section 4.7.23.
  void ReadBootstraps(std::string_view attribute) {
    ByteReader in(attribute, "a bootstrap method", state_);
    for (uint32_t n = in.Big(2); n > 0 && state_.ok(); --n) {
      const std::string_view entry = in.rest();
      in.Take(2);
      in.Take(uint64_t{2} * in.Big(2));
      code_.bootstraps.push_back(entry.substr(0, entry.size() - in.rest().size()));
    }
  }

  template <typename Visit>
  void ReadAttributes(Visit visit) {
    for (uint32_t n = in_.Big(2); n > 0 && state_.ok(); --n) {
      const std::string_view name = Body(in_.Big(2), Tag::kUtf8);
      visit(name, in_.Take(in_.Big(4)));
    }
  }

  // Section 4.7.16. An annotation that is the value of another says nothing about the method.
  void ReadAnnotations(std::string_view attribute, MemberInfo& native) {
    ByteReader in(attribute, "an annotation", state_);
    for (uint32_t n = in.Big(2); n > 0 && state_.ok(); --n) {
      native.NoteAnnotation(Body(in.Big(2), Tag::kUtf8));
      SkipElements(in, /*name_size=*/2, /*depth=*/0);
    }
  }

  // An annotation's elements have names, and an array's do not.
  void SkipElements(ByteReader& in, size_t name_size, int depth) {
    if (depth > kDeepestAnnotation) state_.Fail("annotations nest more than 256 deep");
    for (uint32_t n = in.Big(2); n > 0 && state_.ok(); --n) {
      in.Take(name_size);
      const auto tag = static_cast<char>(in.Big(1));
      if (tag == '@') {
        in.Take(2);
        SkipElements(in, 2, depth + 1);
      } else if (tag == '[') {
        SkipElements(in, 0, depth + 1);
      } else if (std::string_view("BCDFIJSZsce").find(tag) != std::string_view::npos) {
        in.Take(tag == 'e' ? 4 : 2);
      } else {
        state_.Fail("an annotation has a value of an unknown type");
      }
    }
  }

  ParseState state_;
  ByteReader in_;
  ClassCode& code_;
};

Result<ClassInfo> ParseInto(ClassCode& code, std::string_view bytes) {
  if (bytes.empty()) return Error{"not a class file: it is empty"};
  if (!bytes.starts_with(kClassMagic)) {
    return Error{"not a class file: it does not start with 0xCAFEBABE"};
  }
  return ClassParser(bytes, code).Parse();
}

}  // namespace

Result<ClassInfo> ParseClassFile(std::string_view bytes) {
  ClassCode unused;
  return ParseInto(unused, bytes);
}

Result<ClassInfo> ParseClassWithCode(std::string bytes) {
  const auto code = std::make_shared<ClassCode>();
  code->bytes = std::move(bytes);
  Result<ClassInfo> info = ParseInto(*code, code->bytes);
  if (info) info->code = code;
  return info;
}

}  // namespace gangway
