#include <charconv>
#include <functional>
#include <map>

#include "common_options.h"
#include "files/output_files.h"
#include "header_file.h"
#include "method_names.h"
#include "object_file.h"
#include "stub_object.h"
#include "subcommand.h"
#include "wrappers_file.h"

namespace gangway {
namespace {

// The default profile writes into the host runtime's threads, and would corrupt any others. Only
// that runtime's packages define this symbol, so a linker's complaint is the message.
constexpr const char* kHostRuntimeSymbol = "gangway_stubs_need_the_host_runtime_or_name_a_profile";

Status CheckOutputPath(std::string_view path) {
  if (path.empty()) return Error{"the path is empty"};
  if (path == "-") return Error{"name a file, or /dev/stdout"};
  return {};
}

constexpr uint32_t kMostTrampolines = 16384;

Result<uint32_t> TrampolineCount(std::string_view text) {
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc() && end == text.end() && count <= kMostTrampolines) return count;
  return Error{Quoted(text) + " is not a number from 0 to " + std::to_string(kMostTrampolines)};
}

Status CheckTrampolineCount(std::string_view text) {
  const Result<uint32_t> count = TrampolineCount(text);
  return count ? Status() : count.error();
}

class GenCommand {
 public:
  void Declare(Options& options) {
    options.Describe("Write an object file of stubs, and its header", InputOptions::kHelp);
    options.Add({"-o,--output", "FILE", "The object: ELF, COFF or Mach-O, by the target", true,
                 CheckOutputPath},
                object_);
    options.Add({"--header", "FILE", "A header for C and C++", false, CheckOutputPath}, header_);
    options.Add({"--depfile", "FILE", "The files read, for Make or Ninja", false, CheckOutputPath},
                depfile_);
    options.Add(
        {"--wrappers", "FILE", "C that gives a symbol to each inline function of the headers",
         false, CheckOutputPath},
        wrappers_);
    options.Add({"--prefix", "NAME", "Starts every symbol (default: natives)", false, CheckPrefix},
                prefix_);
    options.Add({"--link-natives", "", "Bind natives at link time, by their JNI or C names"},
                link_natives_);
    options.Add({"--generic", "", "Add stubs that serve any shape. Then no INPUT is needed"},
                generic_);
    options.Add({"--trampolines", "COUNT", "With those, room for this many callbacks (default: 0)",
                 false, CheckTrampolineCount},
                trampolines_);
    generator_.Declare(options);
    inputs_.Declare(options, [this] { return !generic_ && trampolines_.empty(); });
  }

  Status Run(TextWriter& /*out*/) {
    const Result<Generator> generator = generator_.Create();
    if (!generator) return generator.error();
    Result<NativeMethods> natives = inputs_.Read(
        generator_.target(), std::bind_front(&GenCommand::CheckRow, this, std::cref(*generator)));
    if (!natives) return natives.error();
    if (Status same = generator_.CheckLongDoubles(natives->methods); !same) return same;
    Result<std::vector<std::string>> link_names = std::vector<std::string>();
    if (link_natives_) link_names = LinkNames(natives->methods, natives->left_out);
    if (!link_names) return link_names.error();
    Result<StubSet> set = GenerateStubs(*generator, natives->methods, prefix_);
    if (!set) return set.error();
    if (generic_ || !trampolines_.empty()) {
      const uint32_t count = trampolines_.empty() ? 0 : *TrampolineCount(trampolines_);
      if (Status added = AddGenericStubs(*set, count); !added) return added;
    }
    set->other_symbols = OtherSymbols(*natives);
    for (size_t i = 0; i < link_names->size(); ++i) {
      if (natives->methods[i].form() == Form::kFunction) {
        (*link_names)[i] = set->SymbolOfFunction(natives->methods[i].name);
      }
    }
    for (const std::string& file : generator_.files()) natives->files.push_back(file);
    return Write(*set, *link_names, *natives);
  }

 private:
  // A header has more than its user may need, so what this object cannot hold is only left out.
  Status CheckRow(const Generator& generator, const Method& row,
                  const HeaderFunction& function) const {
    if (function.address == HeaderFunction::Address::kWrapper && link_natives_ &&
        wrappers_.empty()) {
      return Error{"static or inline, and with no symbol unless --wrappers is given"};
    }
    if (row.form() != Form::kUpcall) return {};
    const Result<CodeBlob> stub = generator.Stub(*Shape::Of(CSignature(), row.modifiers));
    return stub ? Status() : stub.error();
  }

  std::map<std::string, std::string> OtherSymbols(const NativeMethods& natives) const {
    using enum HeaderFunction::Address;
    std::map<std::string, std::string> symbols;
    for (const auto& [name, function] : natives.declarations) {
      if (function->address == kFromRuntime) symbols[name] = "";
      // One that is linked with no wrapper was given by a list, whose writer has a symbol for it.
      if (function->address == kWrapper && !(link_natives_ && wrappers_.empty())) {
        symbols[name] = WrapperSymbol(prefix_, name);
      }
    }
    return symbols;
  }

  Status Write(const StubSet& set, std::span<const std::string> link_names,
               const NativeMethods& natives) {
    const std::span<const std::string> inputs = natives.files;
    std::vector<OutputFile> files;
    if (!depfile_.empty()) {
      const Result<std::string> rule = DepfileText(object_, inputs);
      if (!rule) return rule.error();
      files.push_back({depfile_, [text = *rule](int fd) { return WriteBytes(fd, text); }});
    }
    if (!header_.empty()) files.push_back({header_, [&](int fd) { return WriteHeader(set, fd); }});
    if (!wrappers_.empty()) {
      const Result<std::string> code = WrappersText(natives, inputs_.headers().macros, prefix_);
      if (!code) return code.error();
      files.push_back({wrappers_, [text = *code](int fd) { return WriteBytes(fd, text); }});
    }
    // Last, so that an object that is up to date means that the others are.
    files.push_back({object_, [&](int fd) {
                       ObjectModel object = StubObject(set, link_names);
                       if (!generator_.names_profile()) object.Require(kHostRuntimeSymbol);
                       return WriteObject(object, fd);
                     }});
    return WriteFiles(files, inputs);
  }

  std::string object_;
  std::string header_;
  std::string depfile_;
  std::string wrappers_;
  std::string prefix_ = "natives";
  std::string trampolines_;
  bool link_natives_ = false;
  bool generic_ = false;
  GeneratorOptions generator_;
  InputOptions inputs_;
};

}  // namespace

Action DeclareGen(Options& options) {
  const auto command = std::make_shared<GenCommand>();
  command->Declare(options);
  return std::bind_front(&GenCommand::Run, command);
}

}  // namespace gangway
