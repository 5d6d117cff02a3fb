#include "method_list.h"

#include "errors.h"
#include "list_line.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

Result<Method> ParseAndCheck(std::string_view clean_line) {
  Result<Method> method = ParseCleanLine(clean_line);
  if (!method) return method;
  if (const Status named = CheckNames(*method); !named) return named.error();
  return method;
}

}  // namespace

Result<Method> ParseMethodLine(std::string_view line) {
  std::string storage;
  const Result<std::string_view> clean = CleanOnlyLine(line, storage);
  return clean ? ParseAndCheck(*clean) : clean.error();
}

Status ParseMethodList(std::string_view bytes, std::string_view file_name,
                       const std::function<Status(Method, uint32_t line)>& visit) {
  std::string text_storage;
  Result<std::string_view> text = DecodeText(bytes, text_storage);
  if (!text) {
    return Error{OneLine(file_name) +
                 ": not a class file, a dex file, an archive or a list: " + text.error().message};
  }
  std::string line_storage;
  for (uint32_t number = 1; !text->empty(); ++number) {
    auto here = [&](const Error& error) {
      return ErrorIn(OneLine(file_name) + ":" + std::to_string(number), error);
    };
    const Result<std::string_view> line = CleanLine(TakeLine(*text), line_storage);
    if (!line) return here(line.error());
    if (line->empty()) continue;
    Result<Method> method = ParseAndCheck(*line);
    if (!method) return here(method.error());
    if (Status status = visit(*std::move(method), number); !status) return here(status.error());
  }
  return {};
}

}  // namespace gangway
