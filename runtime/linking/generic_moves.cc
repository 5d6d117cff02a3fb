#include "generic_moves.h"

#include <string>

#include "errors.h"

extern "C" const gangway_generic_table gangway_host_generic;

namespace gangway::host {
namespace {

// A line of a list with no name. Outside a critical method, every reference goes as an int[] does.
std::string LineOf(const Shape& shape) {
  if (!shape.is_method()) return ToString({"", "", ToString(shape.signature()), shape.modifiers()});
  const auto letters = [](const CType& type) {
    return type.is_reference() ? "[I" : std::string(1, static_cast<char>(JavaType(type)));
  };
  std::string descriptor = "(";
  for (size_t i = 0; i < shape.parameters().size(); ++i) {
    const auto element = static_cast<char>(shape.element_type(i));
    descriptor += element == 'V' ? letters(shape.parameters()[i]) : std::string{'[', element};
  }
  descriptor += ')' + letters(shape.result());
  std::string line = ToString({"C", "m", descriptor, shape.modifiers()});
  return line.erase(line.find("C.m"), 3);
}

}  // namespace

Result<GenericMoves> PrepareMoves(const Shape& shape) {
  gangway_prepared* moves = gangway_prepare_for(&gangway_host_generic, LineOf(shape).c_str());
  if (moves) return GenericMoves(moves, gangway_prepared_free);
  const std::string cause = gangway_prepare_error();
  return cause == OutOfMemoryError().message ? OutOfMemoryError() : Error{cause};
}

}  // namespace gangway::host
