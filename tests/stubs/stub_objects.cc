#include "stub_objects.h"

#include "other_systems.h"
#ifdef GANGWAY
#include <filesystem>
#include <fstream>

#include "profile_file.h"
#endif

namespace gangway::test {

StubObjects::Object& StubObjects::ObjectOf(const Generator& generator) {
  return objects_.try_emplace(generator.id(), Object{generator}).first->second;
}

void StubObjects::Want(const Generator& generator, const Shape& shape) {
  if (RunsFromObjects(generator.target())) ObjectOf(generator).shapes.emplace(Name(shape), shape);
}

void StubObjects::Want(GenericStubsOf& generic) {
  if (RunsFromObjects(generic.generator().target()))
    ObjectOf(generic.generator()).generic = &generic;
}

InstalledStub StubObjects::Get(const Generator& generator, const Shape& shape) const {
  if (!RunsFromObjects(generator.target())) return Install(generator, shape);
  return FromTable(*objects_.at(generator.id()).stubs.at(Name(shape)));
}

#ifdef GANGWAY
// A row is named as its shape is.
std::string StubObjects::WriteInputs(const Object& object, const std::string& stem) {
  std::ofstream(stem + ".toml") << ToToml(object.generator.profile());
  const std::string name = std::filesystem::path(stem).filename();
  const std::string options = "--target " + std::string(Name(object.generator.target())) +
                              " --profile " + name + ".toml --prefix " + name + " -o " + name +
                              ".o ";
  if (object.generic) return options + "--generic";
  std::ofstream list(stem + ".list");
  for (const auto& [row, shape] : object.shapes) list << ToString(RowOf(shape, row)) << '\n';
  return options + name + ".list";
}

void StubObjects::Link() {
  if (objects_.empty()) return;
  const std::string folder = Library::NewStem();
  std::filesystem::create_directory(folder);
  std::ofstream commands(folder + "/gen.sh");
  std::vector<std::string> files;
  for (const auto& [id, object] : objects_) {
    const std::string stem = folder + "/p" + std::to_string(id);
    commands << "\"$1\" gen " << WriteInputs(object, stem) << '\n';
    files.push_back(stem + ".o");
  }
  commands.close();
  // One script, as it is slow to start a program from under qemu.
  Execute({"/usr/bin/env", "-C", folder, "sh", "-e", "gen.sh", GANGWAY});
  const Library linked =
      Library::Link(objects_.begin()->second.generator.target(), files, "gangway");
  std::filesystem::remove_all(folder);

  for (auto& [id, object] : objects_) {
    const std::string prefix = 'p' + std::to_string(id);
    if (object.generic) {
      object.generic->Use(
          *reinterpret_cast<gangway_generic_table*>(linked.Find(prefix + "_generic")));
    }
    const auto& table = *reinterpret_cast<gangway_table*>(linked.Find(prefix + "_table"));
    for (const gangway_method& row : std::span(table.methods, table.method_count)) {
      object.stubs[table.strings + row.name] = &table.stubs[row.stub];
    }
  }
}
#else
void StubObjects::Link() { Check(objects_.empty(), "there is a loader for the objects"); }
#endif

}  // namespace gangway::test
