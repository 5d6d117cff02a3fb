#include "stub_object.h"

#include <vector>

#include "method_table_writer.h"
#include "platform.h"
#include "upcall_writer.h"

namespace gangway {

ObjectModel StubObject(const StubSet& set, std::span<const std::string> natives) {
  const InstructionSet& isa = IsaOf(set.generator.target());
  ObjectModel object(set.generator.target(),
                     isa.signs_returns && set.generator.profile().policy.sign_returns);

  std::vector<ObjectModel::SymbolId> functions;
  functions.reserve(set.functions.size());
  for (const auto& [name, blob] : set.functions) {
    // Hidden, so that a runtime in a shared library calls its stubs directly.
    functions.push_back(object.AddFunction(set.Symbol(name), ObjectModel::Scope::kHidden, blob,
                                           isa.function_alignment));
  }
  // Every shape has a symbol, so that a header can declare it with its own type.
  for (const StubSet::NamedShape& shape : set.shapes) {
    const uint32_t function = set.stubs[shape.stub].code;
    if (shape.name != set.functions[function].name) {
      object.AddAlias(set.Symbol(shape.name), functions[function]);
    }
  }
  AddUpcallTable(set, functions, AddMethodTable(set, functions, natives, object), object);
  return object;
}

}  // namespace gangway
