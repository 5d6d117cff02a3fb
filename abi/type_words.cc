// The words that tell the shapes of C functions apart, in symbols and in caches.
#include "c_type_node.h"

namespace gangway {
namespace {

const char* FormWord(const CType& type) {
  const bool is_packed = type.attributes().is_packed;
  switch (type.form()) {
    case CType::Form::kStruct: return is_packed ? "packed" : "struct";
    case CType::Form::kUnion: return is_packed ? "packedunion" : "union";
    case CType::Form::kComplex: return "complex";
    case CType::Form::kVector: return "vector";
    default: return "array";
  }
}

void AppendWord(std::string_view word, std::string& name) {
  if (!name.empty()) name += '_';
  name += word;
}

// Each aggregate starts with its count, so the words need no brackets to be read back.
void AppendWords(const CType& type, std::string& name) {
  const auto add_number = [&](const char* word, size_t number, bool even_zero = false) {
    if (number != 0 || even_zero) AppendWord(word + std::to_string(number), name);
  };
  if (IsOnlyMember(type)) {
    add_number("at", type.given_alignment());
    add_number(type.is_unnamed() ? "pad" : "bits", type.bit_width(), type.is_bit_field());
  }
  if (!type.is_aggregate()) return AppendWord(type.is_void() ? "void" : Name(type.scalar()), name);
  add_number("pack", type.attributes().pack);
  add_number("aligned", type.attributes().alignment);
  add_number(FormWord(type), type.count(), true);
  for (const CType& member : type.members()) AppendWords(member, name);
}

}  // namespace

std::string TypeWords(const CSignature& signature) {
  std::string words;
  AppendWords(signature.result, words);
  for (size_t i = 0; i <= signature.arguments.size(); ++i) {
    if (i == signature.thread_position) words += "_thread";
    if (i == signature.fixed_count) words += "_dots";
    if (i < signature.arguments.size()) AppendWords(signature.arguments[i], words);
  }
  return words;
}

}  // namespace gangway
