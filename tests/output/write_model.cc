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
  const auto text = object.AddSection("text", kLocal, {.data = {'a', 'b', 'c', 0}});
  const auto function =
      object.AddSection("local_stub", kLocal, {.alignment = 16, .function = &stub});
  const auto distance = object.AddSection("distance", kHidden,
                                          {.alignment = 4,
                                           .data = {0, 0, 0, 0},
                                           .relocations = {{0, kRelative32, text, /*addend=*/1}}});
  object.AddAlias("other_name", distance);
  const uint32_t word = PointerSize(target);
  object.AddSection("stub", kExported,
                    {.alignment = word,
                     .data = std::vector<uint8_t>(word),
                     .relocations = {{0, kPointer, function}}});
  return WriteObject(object, STDOUT_FILENO) ? 0 : 1;
}
