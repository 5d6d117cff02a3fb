#include "common_options.h"
#include "files/output_files.h"
#include "header_file.h"
#include "method_names.h"
#include "object_file.h"
#include "stub_object.h"
#include "subcommand.h"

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
    options.Add({"--prefix", "NAME", "Starts every symbol (default: natives)", false, CheckPrefix},
                prefix_);
    options.Add({"--link-natives", "", "Bind natives at link time, by their JNI or C names"},
                link_natives_);
    generator_.Declare(options);
    inputs_.Declare(options);
  }

  Status Run(TextWriter& /*out*/) {
    const Result<Generator> generator = generator_.Create();
    if (!generator) return generator.error();
    Result<NativeMethods> natives = inputs_.Read(generator_.target());
    if (!natives) return natives.error();
    if (Status served = generator_.CheckServes(natives->methods); !served) return served;
    Result<std::vector<std::string>> link_names = std::vector<std::string>();
    if (link_natives_) link_names = LinkNames(natives->methods, natives->left_out);
    if (!link_names) return link_names.error();
    const Result<StubSet> set = GenerateStubs(*generator, natives->methods, prefix_);
    if (!set) return set.error();
    for (const std::string& file : generator_.files()) natives->files.push_back(file);
    return Write(*set, *link_names, natives->files);
  }

 private:
  Status Write(const StubSet& set, std::span<const std::string> link_names,
               std::span<const std::string> inputs) const {
    std::vector<OutputFile> files;
    if (!depfile_.empty()) {
      const Result<std::string> rule = DepfileText(object_, inputs);
      if (!rule) return rule.error();
      files.push_back({depfile_, [text = *rule](int fd) { return WriteBytes(fd, text); }});
    }
    if (!header_.empty()) files.push_back({header_, [&](int fd) { return WriteHeader(set, fd); }});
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
  std::string prefix_ = "natives";
  bool link_natives_ = false;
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
