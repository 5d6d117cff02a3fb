// What must hold for any bytes at all. The fuzzers and the seeded tests both check these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace gangway {

struct Verdict {
  bool accepted = false;
  std::string broken_property;  // Empty if all is well.
};

// A refusal is one line, and every method that is accepted reads back the same from a list.
Verdict CheckClassFile(std::string_view bytes);
Verdict CheckDexFile(std::string_view bytes);
Verdict CheckList(std::string_view bytes);
// Also agrees with a second, plainer reading of the grammar.
Verdict CheckDescriptor(std::string_view bytes);
// Also: a refusal has a column, nothing but blanks is passed over, and every layout is sound.
Verdict CheckCSignature(std::string_view bytes);

Verdict Refusal(const std::string& message);

// The body of a libFuzzer target: aborts if a property is broken.
int Fuzz(Verdict (*check)(std::string_view), const uint8_t* data, size_t size);

}  // namespace gangway
