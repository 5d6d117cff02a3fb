#include "call_values.h"

#include <fmt/format.h>

#include <cstring>

#include "errors.h"
#include "input_limits.h"
#include "subcommand.h"
#include "text.h"
#include "text_file.h"

namespace gangway {

Result<std::string> ReadArgumentFile(const std::string& path) {
  std::string bytes;
  Result<InputFile> file = InputFile::Open(path);
  const Status read = file ? file->ReadRest(InputLimits().entry_size, bytes) : file.error();
  if (!read) return ErrorIn(Quoted(path), read.error());
  return bytes;
}

Status CheckArgumentCount(const Method& method, size_t wanted, size_t given) {
  if (given == wanted) return {};
  return Error{fmt::format("{} takes {} argument{}, not {}",
                           Quoted(method.name + method.descriptor), wanted, wanted == 1 ? "" : "s",
                           given)};
}

void PrintErrno(int number) {
  PrintMessage("errno " + std::to_string(number) + ": " + std::strerror(number));
}

}  // namespace gangway
