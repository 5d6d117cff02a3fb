// The calls of JNI natives that one `gangway call` makes.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gangway/host/runtime.h>

#include "call_plan.h"
#include "objects.h"
#include "value_reader.h"
#include "write_bytes.h"

namespace gangway {

class CallSequence {
 public:
  CallSequence(Objects& objects, host::ClassPath& path, std::span<const PlannedCall> plan)
      : objects_(objects), path_(path), plan_(plan), reader_(objects) {}

  // Finds the natives, and makes every value that depends on no call or library, so that most
  // mistakes are found before anything has run. Each of `lets` is NAME=VALUE.
  Status Prepare(std::span<const std::string> lets);

  // It stops at the first exception. Nothing is saved over one of `inputs`.
  Status Run(TextWriter& out, std::span<const std::string> inputs);

 private:
  // The receiver or an argument.
  struct Operand {
    std::string label;
    std::optional<std::string> word;  // None for the receiver that its class's calls share.
    std::string type;
    std::optional<jvalue> value;
  };

  struct Call {
    const PlannedCall& planned;
    const host::MethodRecord& record;
    std::vector<Operand> operands;
  };

  Status DeclareNames(std::span<const std::string> lets);
  Status Add(const PlannedCall& planned);
  Status CheckNames(const Call& call);
  Status Make(Call& call, Operand& operand);
  Result<Datum> Invoke(const Call& call);
  Status RunOne(Call& call, TextWriter& out, std::span<const std::string> inputs);
  Result<Datum> Subject(const Call& call, std::string_view subject);
  Status Output(const Call& call, const PlannedOutput& output, TextWriter& out,
                std::span<const std::string> inputs);
  Error InCall(size_t index, const Error& error) const;

  Objects& objects_;
  host::ClassPath& path_;
  const std::span<const PlannedCall> plan_;
  ValueReader reader_;
  std::vector<Call> calls_;
  std::map<const host::Class*, jobject> receivers_;
  std::vector<std::string> constructed_names_;  // Made once the libraries are loaded.
};

}  // namespace gangway
