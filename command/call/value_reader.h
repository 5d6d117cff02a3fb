// Reads the values of `gangway call`, and keeps those that have names.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "objects.h"

namespace gangway {

// A `type` is a field descriptor, or empty if the word must give its own. All that makes a value is
// a safepoint.
class ValueReader {
 public:
  explicit ValueReader(Objects& objects) : objects_(objects) {}

  // With a word, the value is made when it is first used. Without, it comes from Bind.
  Status Declare(const std::string& name, std::optional<std::string> word);
  void Bind(const std::string& name, const Datum& datum) { names_[name].datum = datum; }

  // Whether a word may use a name, so that its value may depend on a call.
  bool UsesNames(std::string_view word) const;
  // Or it may run a constructor, which may call natives, so the libraries must be loaded first.
  bool MustWait(std::string_view word) const;

  // Whether NAME or NAME.FIELD starts with a name that is declared.
  Status CheckDeclared(std::string_view path) const;

  // As a parameter takes it: a string or an Object is text, unless it is null, a file or a name.
  Result<jvalue> ReadArgument(std::string_view word, std::string_view type);
  Result<jvalue> Read(std::string_view word, std::string_view type);

  // NAME, NAME.FIELD and so on.
  Result<Datum> Lookup(std::string_view path);
  Result<Datum> FollowFields(Datum datum, std::string_view fields);  // `.FIELD.FIELD`, or empty.

 private:
  struct Named {
    std::optional<std::string> word;
    std::optional<Datum> datum;
    bool is_being_made = false;
  };

  bool IsReference(std::string_view word) const { return !names_.empty() && word.starts_with('%'); }
  Result<Datum> ValueOf(std::string_view name);
  Result<jvalue> Convert(const Datum& datum, std::string_view word, std::string_view type);
  Result<jobject> ReadObject(std::string_view word, std::string_view type);
  Result<jobject> ReadConstant(std::string_view word, std::string_view type);
  Result<jobject> ReadText(std::string_view text);
  Result<jobject> ReadBytes(std::string_view word, std::string_view type);
  Result<jobject> ReadBuffer(std::string_view word);
  Result<jobject> ReadBracketed(std::string_view word, std::string_view type);
  Result<jobject> ReadElements(std::string_view items, std::string_view type);
  Result<jobject> ReadFields(std::string_view items, const host::Class& type);
  Result<jobject> ReadConstructed(std::string_view word, std::string_view type);
  bool MayBe(std::string_view word, std::string_view type);
  Result<std::string> ChooseConstructor(const host::Class& type,
                                        std::span<const std::string_view> words);
  Result<const host::Class*> NamedClass(std::string_view descriptor);

  Objects& objects_;
  std::map<std::string, Named, std::less<>> names_;
  int depth_ = 0;  // Of names whose values are being made.
};

}  // namespace gangway
