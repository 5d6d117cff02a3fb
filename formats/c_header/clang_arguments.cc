#include "clang_arguments.h"

#include <algorithm>
#include <string_view>

#include "c_compilers.h"
#include "libclang.h"
#include "method_selector.h"
#include "text.h"

namespace gangway {
namespace {

// Their value is the next argument.
constexpr std::string_view kArgumentsWithValues =
    "-I -D -U -F -include -imacros -isystem -iquote -idirafter -iframework -isysroot --sysroot "
    "-resource-dir";

constexpr std::string_view kHarmlessArguments =
    // Where headers are, and how they are read.
    "-I* -D* -U* -F* -include* -imacros* -isystem* -iquote* -idirafter* -iframework* -isysroot* "
    "--sysroot=* -resource-dir=* --gcc-toolchain=* -nostdinc -nostdlibinc -nobuiltininc -undef "
    "-std=* -ansi -pedantic* -trigraphs -W* -w -pthread -fgnuc-version=* -fms-extensions "
    "-fdeclspec -fblocks -fgnu89-inline -fdollars-in-identifiers -fbracket-depth=* -ffreestanding "
    "-fhosted -fbuiltin -fno-builtin* -fopenmp* -f*diagnostics* -m*-version-min=* "
    // They change types, whose layouts are checked.
    "-f*short-enums -f*short-wchar -f*signed-char -fpack-struct* -m*ms-bitfields -malign-double "
    "-mlong-double-64 "
    // They change only the code between calls.
    "-O* -g* -pipe -fpic -fPIC -fpie -fPIE -fno-pic -fno-pie -f*plt -fvisibility* -f*common "
    "-f*strict-aliasing -f*strict-overflow -fwrapv -f*exceptions -f*unwind-tables -f*-sections "
    "-f*stack-protector* -fstack-clash-protection -fcf-protection* -f*omit-frame-pointer -flto* "
    "-f*fast-math -f*math-errno -ffp-contract=* -f*-prefix-map=* -mbranch-protection=* -mthumb "
    "-marm -march=* -mcpu=* -mtune=* -mfpu=* -mfpmath=* -mmmx -msse* -mssse3 -mavx* -mfma* -mf16c "
    "-mbmi* -mpopcnt -maes -mpclmul";

// Of those, the ones that hide other arguments or take floating-point registers away.
constexpr std::string_view kHarmfulAfterAll = "-Wp?-* *+nofp* -mfpu=none -msseregparm -march=rv*";

bool MatchesOneOf(std::string_view patterns, std::string_view argument) {
  return std::ranges::any_of(WordsOf(patterns),
                             [&](std::string_view each) { return GlobMatches(each, argument); });
}

// clang says that it is gcc 4.2, from which glibc hides its f128 functions. From 7 on it takes
// these types for granted, and from 11 on an attribute that clang refuses.
void AddGccsWords(const Triple& triple, std::vector<std::string>& arguments) {
  if (triple.for_clang.find("linux-gnu") != std::string::npos) {
    arguments.emplace_back("-fgnuc-version=10.5");
  } else if (triple.for_clang.find("mingw") == std::string::npos) {
    return;
  }
  // gcc lacks it here, and would then lack the inline functions that it guards.
  if (triple.for_clang.starts_with("aarch64")) arguments.emplace_back("-U__ARM_NEON_FP");
  arguments.insert(arguments.end(),
                   {"-D_Float32=float", "-D_Float64=double", "-D_Float32x=double",
                    "-D__builtin_va_arg_pack()=0", "-D__builtin_va_arg_pack_len()=0"});
  const std::string float128 = CompilersOf(triple.target).float128;
  if (float128.empty()) return;
  arguments.insert(arguments.end(), {"-D_Float64x=long double", "-D_Float128=" + float128});
}

}  // namespace

std::vector<std::string> ClangArguments(const Triple& triple, const HeaderOptions& options,
                                        bool as_gcc) {
  // A builtin's type would replace the header's, and it has no typedefs.
  std::vector<std::string> arguments = {"-xc", "-fno-builtin", "--target=" + triple.for_clang};
  // From version 17 it takes [[attributes]] in any C, as gcc does.
  if (CINDEX_VERSION_MINOR < 64) arguments.emplace_back("-fdouble-square-bracket-attributes");
  if (as_gcc) AddGccsWords(triple, arguments);
  // Debian's libclang finds that folder by itself only for Linux.
  if (const std::string folder = Libclang::ResourceFolder(); !folder.empty()) {
    arguments.push_back("-resource-dir=" + folder);
  }
  if (!options.sysroot.empty()) {
    arguments.push_back("--sysroot=" + options.sysroot);
  } else if (triple.needs_sysroot) {
    arguments.emplace_back("-nostdlibinc");
  }
  for (const std::string& folder : options.include_folders) {
    arguments.insert(arguments.end(), {"-I", folder});
  }
  for (const std::string& macro : options.macros) arguments.insert(arguments.end(), {"-D", macro});
  arguments.insert(arguments.end(), options.clang_arguments.begin(), options.clang_arguments.end());
  return arguments;
}

Status CheckClangArguments(const std::vector<std::string>& arguments, Target target) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& each = arguments[i];
    if (MatchesOneOf(kArgumentsWithValues, each)) {
      ++i;
    } else if (!MatchesOneOf(CompilersOf(target).own_arguments, each) &&
               (!MatchesOneOf(kHarmlessArguments, each) || MatchesOneOf(kHarmfulAfterAll, each))) {
      return Error{"the argument " + OneLine(each) + ", which may change a call"};
    }
  }
  return {};
}

}  // namespace gangway
