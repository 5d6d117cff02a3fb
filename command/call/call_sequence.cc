#include "call_sequence.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "call_values.h"
#include "files/output_files.h"
#include "text.h"
#include "value_syntax.h"

namespace gangway {
namespace {

using Clock = std::chrono::steady_clock;

std::string_view WithoutPercent(std::string_view subject) {
  return subject.substr(subject.starts_with('%') ? 1 : 0);
}

// The N of a subject `N` or `N.FIELD`.
std::optional<size_t> ArgumentNumber(std::string_view subject) {
  if (size_t number = 0; ReadNumber(subject.substr(0, subject.find('.')), number, 10))
    return number;
  return {};
}

void PrintTime(const Method& method, Clock::duration total, uint64_t count) {
  const std::chrono::duration<double, std::nano> time = total;
  PrintMessage(fmt::format("{}: {:.1f} ns a call, the mean of {}", OneLine(method.name),
                           time.count() / static_cast<double>(count), count));
}

}  // namespace

Error CallSequence::InCall(size_t index, const Error& error) const {
  if (plan_.size() == 1) return error;
  return ErrorIn(fmt::format("call {}, {}", index + 1, Quoted(plan_[index].method)), error);
}

Status CallSequence::Prepare(std::span<const std::string> lets) {
  const OwnJniCalls own;
  if (Status declared = DeclareNames(lets); !declared) return declared;
  for (size_t i = 0; i < plan_.size(); ++i) {
    if (Status added = Add(plan_[i]); !added) return InCall(i, added.error());
  }
  return {};
}

Status CallSequence::DeclareNames(std::span<const std::string> lets) {
  for (const PlannedCall& planned : plan_) {
    if (!planned.result_name) continue;
    if (Status declared = reader_.Declare(*planned.result_name, {}); !declared) return declared;
  }
  for (const std::string& let : lets) {
    const auto [name, word] = SplitAtEquals(let);
    if (Status declared = reader_.Declare(name, word); !declared) return declared;
  }
  for (const std::string& let : lets) {
    const auto [name, word] = SplitAtEquals(let);
    if (reader_.UsesNames(word)) continue;
    if (reader_.MustWait(word)) {
      constructed_names_.push_back(name);
      continue;
    }
    if (const Result<Datum> made = reader_.Lookup(name); !made) return made.error();
  }
  return {};
}

Status CallSequence::Add(const PlannedCall& planned) {
  const Result<Method> method = FindNative(path_, planned.method);
  if (!method) return method.error();
  const std::vector<std::string_view> types = ParameterDescriptors(method->descriptor);
  if (Status counted = CheckArgumentCount(*method, types.size(), planned.words.size()); !counted) {
    return counted;
  }
  const Result<host::MethodRecord*> record =
      objects_.thread().runtime().DeclareNative(objects_.thread(), *method);
  if (!record) return record.error();

  Call& call = calls_.emplace_back(Call{planned, **record});
  if (!method->modifiers.is_static) {
    call.operands.push_back({"--on", planned.receiver, "L" + method->class_name + ";"});
  } else if (planned.receiver) {
    return Error{Quoted(method->name) + " is static, and has no receiver for --on"};
  }
  for (size_t i = 0; i < types.size(); ++i) {
    call.operands.push_back(
        {fmt::format("argument {}", i + 1), planned.words[i], std::string(types[i])});
  }
  for (Operand& operand : call.operands) {
    if (operand.word ? reader_.MustWait(*operand.word)
                     : objects_.HasPlainConstructor(call.record.owner()))
      continue;
    if (Status made = Make(call, operand); !made) return made;
  }
  return CheckNames(call);
}

Status CallSequence::CheckNames(const Call& call) {
  if (call.planned.result_name && JavaType(call.record.shape().result()) == Type::kVoid) {
    return Error{Quoted(call.record.method().name) + " has no result for --as"};
  }
  for (const Operand& operand : call.operands) {
    if (!operand.word || !reader_.UsesNames(*operand.word) || !operand.word->starts_with('%'))
      continue;
    const Status declared = reader_.CheckDeclared(WithoutPercent(*operand.word));
    if (declared) continue;
    return Error{operand.label + ": " + declared.error().message +
                 " (for text that starts with %, use --let NAME=string:TEXT)"};
  }
  for (const PlannedOutput& output : call.planned.outputs) {
    const std::string_view subject = WithoutPercent(output.subject);
    const std::optional<size_t> number = ArgumentNumber(subject);
    if (!number) {
      if (Status declared = reader_.CheckDeclared(subject); !declared) return declared;
    } else if (*number > call.planned.words.size() ||
               (*number == 0 && call.record.method().modifiers.is_static)) {
      return Error{
          fmt::format("there is no argument {} to print or save: the first is 1", *number)};
    }
  }
  return {};
}

// The calls of one class share a receiver, as natives keep their state in its fields.
Status CallSequence::Make(Call& call, Operand& operand) {
  if (operand.value) return {};
  if (operand.word) {
    const Result<jvalue> value = reader_.ReadArgument(*operand.word, operand.type);
    if (!value) return ErrorIn(operand.label, value.error());
    operand.value = *value;
    return {};
  }
  jobject& receiver = receivers_[&call.record.owner()];
  const Result<jobject> made = receiver ? receiver : objects_.NewReceiver(call.record.owner());
  if (!made) return made.error();
  receiver = *made;
  operand.value = {.l = receiver};
  return {};
}

// The first of several calls binds the native, so it is not timed.
Result<Datum> CallSequence::Invoke(const Call& call) {
  const OwnJniCalls not_own(false);
  host::Thread& thread = objects_.thread();
  const uint64_t count = call.planned.repeats.value_or(1);
  std::vector<host::Value> values(call.operands.size());
  host::Value result;
  Clock::time_point start = Clock::now();
  for (uint64_t done = 0; done < count && !thread.exception(); ++done) {
    if (done == 1) start = Clock::now();
    for (size_t i = 0; i < values.size(); ++i) {
      const Operand& operand = call.operands[i];
      values[i] = TypeOf(operand.type) == Type::kReference
                      ? host::Value{.l = thread.Decode(operand.value->l)}
                      : host::Value{.j = operand.value->j};
    }
    result = thread.Call(call.record, std::span(values));
  }
  const Clock::duration time = Clock::now() - start;
  std::fflush(stdout);  // What the native has printed comes before its result.
  if (Status returned = objects_.TakeException(); !returned) return returned.error();
  if (call.planned.repeats) PrintTime(call.record.method(), time, std::max<uint64_t>(count - 1, 1));

  const Type type = JavaType(call.record.shape().result());
  if (type != Type::kReference) return Datum{type, {.j = result.j}};
  const Result<jobject> kept = objects_.Keep(result.l);
  if (!kept) return kept.error();
  return Datum{type, {.l = *kept}};
}

Status CallSequence::Run(TextWriter& out, std::span<const std::string> inputs) {
  const OwnJniCalls own;
  for (const std::string& name : constructed_names_) {
    if (const Result<Datum> made = reader_.Lookup(name); !made) return made.error();
  }
  for (size_t i = 0; i < calls_.size(); ++i) {
    const Status called = RunOne(calls_[i], out, inputs);
    out.Flush();  // The next native may print, or crash.
    if (!called) return InCall(i, called.error());
  }
  return {};
}

Status CallSequence::RunOne(Call& call, TextWriter& out, std::span<const std::string> inputs) {
  for (Operand& operand : call.operands) {
    if (Status made = Make(call, operand); !made) return made;
  }
  const Result<Datum> result = Invoke(call);
  if (!result) return result.error();
  if (call.planned.result_name) {
    reader_.Bind(*call.planned.result_name, *result);
  } else if (result->type != Type::kVoid) {
    const Result<std::string> text = ResultText(objects_, *result);
    if (!text) return text.error();
    out << *text << "\n";
  }
  if (call.record.method().modifiers.captures_errno) PrintErrno(objects_.thread().saved_errno());
  for (const PlannedOutput& output : call.planned.outputs) {
    if (Status written = Output(call, output, out, inputs); !written) return written;
  }
  return {};
}

Result<Datum> CallSequence::Subject(const Call& call, std::string_view subject) {
  const std::optional<size_t> number = ArgumentNumber(subject);
  if (!number) return reader_.Lookup(subject);
  const Operand& operand =
      call.operands[*number - (call.record.method().modifiers.is_static ? 1 : 0)];
  return reader_.FollowFields({TypeOf(operand.type), *operand.value},
                              subject.substr(std::min(subject.find('.'), subject.size())));
}

Status CallSequence::Output(const Call& call, const PlannedOutput& output, TextWriter& out,
                            std::span<const std::string> inputs) {
  const Result<Datum> datum = Subject(call, WithoutPercent(output.subject));
  if (!datum) return datum.error();
  const Result<std::string> text =
      output.path.empty() ? FullText(objects_, *datum) : SavedBytes(objects_, *datum);
  if (!text) return text.error();
  const host::ScopedNative writing(objects_.thread());
  if (output.path.empty()) {
    out << *text << "\n";
    return {};
  }
  out.Flush();
  const OutputFile file = {output.path, [&](int fd) { return WriteBytes(fd, *text); }};
  return WriteFiles({&file, 1}, inputs);
}

}  // namespace gangway
