// The parts of a class file that only running it needs, left as they lie in the file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gangway {

// Table 4.4-B of the JVM specification.
enum class ConstantTag : uint8_t {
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

struct PoolConstant {
  ConstantTag tag = ConstantTag::kUnusable;
  std::string_view body;  // Of the size that its tag says.
};

// The views are of `bytes`.
struct ClassCode {
  std::string bytes;
  std::vector<PoolConstant> constants;
  std::vector<std::string_view> methods;     // The Code attribute of each, or nothing.
  std::vector<std::string_view> bootstraps;  // The entries of BootstrapMethods.
};

}  // namespace gangway
