// Writes to standard output an object with what the model offers and `gangway gen` does not use.
#include <unistd.h>

#include <gangway/generator.h>

#include "object_file.h"

using gangway::ObjectModel;

int main(int /*argc*/, char** argv) {
  using enum ObjectModel::Relocation::Kind;
  using enum ObjectModel::Scope;
  const gangway::Target target = *gangway::ParseTarget(argv[1]);
  const auto generator = gangway::Generator::Create(*gangway::BundledProfile("host"), target);
  const gangway::Modifiers critical = {.kind = gangway::Kind::kCritical, .is_static = true};
  const gangway::CodeBlob stub = *generator->Stub(*gangway::Shape::Of("()I", critical));

  ObjectModel object(target);
  const auto text = object.AddConstant("text", kLocal, {'a', 'b', 'c', 0}, 1);
  const auto function = object.AddFunction("local_stub", kLocal, stub, 16);
  object.AddAlias("other_name", object.AddConstant("distance", kHidden, {0, 0, 0, 0}, 4,
                                                   {{0, kRelative32, text, /*addend=*/1}}));
  const uint32_t word = PointerSize(target);
  object.AddConstant("stub", kExported, std::vector<uint8_t>(word), word,
                     {{0, kPointer, function}});
  return WriteObject(object, STDOUT_FILENO) ? 0 : 1;
}
