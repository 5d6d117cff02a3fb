#include <gangway/field_path.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "text.h"

namespace gangway {
namespace {

// By FieldPath::Start.
constexpr std::array<std::string_view, 8> kPathStarts = {"",      "thread", "method", "",
                                                         "frame", "sp",     "caller", "pc"};
// By StubStep::Kind.
constexpr std::array<std::string_view, 4> kStepOperators = {"=", "=", "&", "!="};
constexpr std::string_view kPathSpaces = " \t\r\n";

// Keeps the first fault, and reads on as if there were none.
class PathReader {
 public:
  explicit PathReader(std::string_view text) : text_(text), rest_(text) {}

  FieldPath Path() {
    FieldPath path;
    size_t loads = 0;
    while (Take("[")) ++loads;
    if (loads > FieldPath::kMostLoads) Fail("use at most six pairs of brackets");
    path.start = Start();
    path.first = path.start == FieldPath::Start::kNumber ? static_cast<int64_t>(Number()) : 0;
    path.first = static_cast<int64_t>(static_cast<uint64_t>(path.first) + Displacement());
    while (!error_ && path.loads < loads) {
      if (!Take("]")) Fail("close each `[` with a `]`");
      path.after_load.at(path.loads++) = Displacement();
    }
    return path;
  }

  StubStep Step() {
    using Kind = StubStep::Kind;
    StubStep step{.kind = Take("u32") ? Kind::kStore32 : Kind::kStore, .address = Path()};
    if (Take("&")) {
      step.kind = Kind::kAnyBit;
    } else if (Take("!=")) {
      step.kind = Kind::kNotEqual;
    } else if (!Take("=")) {
      Fail("write `=` for a store, or `&` or `!=` for a poll");
    }
    step.value = Path();
    return step;
  }

  template <typename T>
  Result<T> Finish(const T& value) {
    SkipSpaces();
    if (!rest_.empty()) Fail("remove the rest");
    if (error_) return *error_;
    return value;
  }

 private:
  void Fail(const char* remedy) {
    if (error_) return;
    const std::string where = rest_.empty() ? "its end" : Quoted(rest_);
    error_ = Error{"cannot read " + Quoted(text_) + " at " + where + ": " + remedy,
                   ErrorCode::kBadProfile};
  }

  void SkipSpaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kPathSpaces), rest_.size()));
  }

  bool Take(std::string_view word) {
    SkipSpaces();
    if (LowerCase(rest_.substr(0, word.size())) != word) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  FieldPath::Start Start() {
    for (size_t i = 0; i < kPathStarts.size(); ++i) {
      if (!kPathStarts[i].empty() && Take(kPathStarts[i])) return static_cast<FieldPath::Start>(i);
    }
    if (rest_.empty() || rest_[0] < '0' || rest_[0] > '9') {
      Fail("start a path at thread, method or a number, or a value at frame, sp, caller or pc");
    }
    return FieldPath::Start::kNumber;
  }

  uint64_t Number() {
    const int base = Take("0x") ? 16 : 10;
    uint64_t number = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), number, base);
    if (error != std::errc()) Fail("write a number of at most 64 bits, such as 16 or 0x10");
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

  int32_t Displacement() {
    const bool is_negative = Take("-");
    if (!is_negative && !Take("+")) return 0;
    const uint64_t number = Number();
    if (std::in_range<int32_t>(number)) return static_cast<int32_t>(is_negative ? -number : number);
    Fail("use an offset below 2 GiB");
    return 0;
  }

  const std::string_view text_;
  std::string_view rest_;
  std::optional<Error> error_;
};

void AppendPathNumber(const char* prefix, uint64_t number, unsigned base, std::string& text) {
  const size_t end = text.append(prefix).size();
  do {
    text.insert(end, 1, "0123456789abcdef"[number % base]);
  } while ((number /= base) != 0);
}

void AppendDisplacement(int64_t bytes, std::string& text) {
  const auto bits = static_cast<uint64_t>(bytes);
  if (bytes != 0) AppendPathNumber(bytes < 0 ? "-" : "+", bytes < 0 ? -bits : bits, 10, text);
}

}  // namespace

Result<FieldPath> FieldPath::Parse(std::string_view text) {
  PathReader reader(text);
  return reader.Finish(reader.Path());
}

Result<StubStep> StubStep::Parse(std::string_view text) {
  PathReader reader(text);
  return reader.Finish(reader.Step());
}

Result<StubSteps> StubSteps::Parse(std::string_view text) {
  StubSteps steps;
  while (!text.empty()) {
    const std::string_view one = text.substr(0, text.find(';'));
    text.remove_prefix(std::min(one.size() + 1, text.size()));
    if (one.find_first_not_of(kPathSpaces) == one.npos) continue;
    const Result<StubStep> step = StubStep::Parse(one);
    if (!step) return step.error();
    if (const Status added = steps.Add(*step); !added) return added.error();
  }
  return steps;
}

Status StubSteps::Add(const StubStep& step) {
  if (size_ == kCapacity) return Error{"use at most 8 steps in a list", ErrorCode::kBadProfile};
  steps_[size_++] = step;
  return {};
}

std::string ToString(const FieldPath& path) {
  const size_t loads = std::min<size_t>(path.loads, FieldPath::kMostLoads);
  const auto start = static_cast<size_t>(path.start);
  std::string text(loads, '[');
  if (path.start == FieldPath::Start::kNumber) {
    AppendPathNumber(path.first >= 0 && path.first < 10 ? "" : "0x", path.first, 16, text);
  } else if (start < kPathStarts.size()) {
    AppendDisplacement(path.first, text.append(kPathStarts[start]));
  }
  for (size_t i = 0; i < loads; ++i) AppendDisplacement(path.after_load[i], text.append("]"));
  return text;
}

std::string ToString(const StubStep& step) {
  std::string text = step.kind == StubStep::Kind::kStore32 ? "u32 " : "";
  text.append(ToString(step.address)).append(" ");
  text.append(kStepOperators[static_cast<size_t>(step.kind) % kStepOperators.size()]);
  return text.append(" ").append(ToString(step.value));
}

std::string ToString(const StubSteps& steps) {
  std::string text;
  for (const StubStep& step : steps) text.append(text.empty() ? "" : "; ").append(ToString(step));
  return text;
}

}  // namespace gangway
