#include "class_file.h"

#include "byte_reader.h"
#include "text.h"

namespace gangway {
namespace {

constexpr uint32_t kOldestVersion = 45;
constexpr int kDeepestAnnotation = 256;

// Table 4.4-B.
enum Tag : uint8_t {
  kUnusable = 0,  // Entry 0, and the one after a long or a double.
  kUtf8 = 1,
  kInteger = 3,
  kFloat = 4,
  kLong = 5,
  kDouble = 6,
  kClass = 7,
  kString = 8,
  kFieldref = 9,
  kMethodref = 10,
  kInterfaceMethodref = 11,
  kNameAndType = 12,
  kMethodHandle = 15,
  kMethodType = 16,
  kDynamic = 17,
  kInvokeDynamic = 18,
  kModule = 19,
  kPackage = 20,
};

struct Constant {
  Tag tag = kUnusable;
  std::string_view body;
};

class ClassParser {
 public:
  explicit ClassParser(std::string_view bytes) : state_(bytes.size()), in_(bytes, "it", state_) {}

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
    ReadAttributes([](std::string_view, std::string_view) {});
    if (!in_.rest().empty()) state_.Fail("bytes follow its end");

    if (!state_.ok()) return Error{"bad class file: " + state_.fault().message};
    return info;
  }

 private:
  void ReadConstants() {
    constants_.resize(in_.Big(2));
    for (size_t i = 1; i < constants_.size() && state_.ok(); ++i) {
      const auto tag = static_cast<Tag>(in_.Big(1));
      constants_[i] = {tag, in_.Take(ReadConstantSize(tag))};
      if (tag == kLong || tag == kDouble) ++i;
    }
  }

  size_t ReadConstantSize(Tag tag) {
    switch (tag) {
      case kUtf8: return in_.Big(2);
      case kClass:
      case kString:
      case kMethodType:
      case kModule:
      case kPackage: return 2;
      case kMethodHandle: return 3;
      case kInteger:
      case kFloat:
      case kFieldref:
      case kMethodref:
      case kInterfaceMethodref:
      case kNameAndType:
      case kDynamic:
      case kInvokeDynamic: return 4;
      case kLong:
      case kDouble: return 8;
      case kUnusable: break;
    }
    state_.Fail("a constant has the unknown tag " + std::to_string(tag));
    return 0;
  }

  std::string_view Body(uint32_t index, Tag tag) {
    if (index < constants_.size() && constants_[index].tag == tag) return constants_[index].body;
    state_.Fail("constant " + std::to_string(index) + " should be " +
                (tag == kUtf8    ? "text"
                 : tag == kClass ? "a class"
                                 : "of its field's type"));
    return {};
  }

  std::string Text(uint32_t index) {
    const std::string_view bytes = Body(index, kUtf8);
    if (!state_.Spend(bytes.size())) return {};
    std::optional<std::string> text = DecodeModifiedUtf8(bytes);
    if (!text) state_.Fail("constant " + std::to_string(index) + " is not modified UTF-8");
    return std::move(text).value_or("");
  }

  std::string ClassName(uint32_t index) {
    return Text(ByteReader(Body(index, kClass), "a constant", state_).Big(2));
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
      return Text(ByteReader(Body(index, kString), "a constant", state_).Big(2));
    }
    const Tag tag = type == "J" ? kLong : type == "D" ? kDouble : type == "F" ? kFloat : kInteger;
    uint64_t bits = 0;
    for (const char byte : Body(index, tag)) bits = bits << 8 | static_cast<uint8_t>(byte);
    return bits;
  }

  void ReadMethods(ClassInfo& info) {
    for (uint32_t n = in_.Big(2); n > 0 && state_.ok(); --n) {
      MemberInfo& method = info.methods.emplace_back(ReadMemberHead());
      ReadAttributes([&](std::string_view name, std::string_view body) {
        if ((method.access_flags & kAccessNative) != 0 &&
            (name == "RuntimeVisibleAnnotations" || name == "RuntimeInvisibleAnnotations")) {
          ReadAnnotations(body, method);
        }
      });
    }
  }

  template <typename Visit>
  void ReadAttributes(Visit visit) {
    for (uint32_t n = in_.Big(2); n > 0 && state_.ok(); --n) {
      const std::string_view name = Body(in_.Big(2), kUtf8);
      visit(name, in_.Take(in_.Big(4)));
    }
  }

  // Section 4.7.16. An annotation that is the value of another says nothing about the method.
  void ReadAnnotations(std::string_view attribute, MemberInfo& native) {
    ByteReader in(attribute, "an annotation", state_);
    for (uint32_t n = in.Big(2); n > 0 && state_.ok(); --n) {
      native.NoteAnnotation(Body(in.Big(2), kUtf8));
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
  std::vector<Constant> constants_;
};

}  // namespace

Result<ClassInfo> ParseClassFile(std::string_view bytes) {
  if (bytes.empty()) return Error{"not a class file: it is empty"};
  if (!bytes.starts_with(kClassMagic)) {
    return Error{"not a class file: it does not start with 0xCAFEBABE"};
  }
  return ClassParser(bytes).Parse();
}

}  // namespace gangway
