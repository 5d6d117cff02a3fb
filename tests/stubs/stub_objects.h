// Stubs for another system run from the objects that `gangway gen` writes, once lld has linked them
// and a loader has mapped them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "installer.h"
#include "library.h"

namespace gangway::test {

// Say what is wanted, link once, and then get it. For this system's targets there are no objects,
// and the code comes from the cache.
class StubObjects {
 public:
  void Want(const Generator& generator, const Shape& shape);
  void Want(GenericStubsOf& generic);
  void Link();

  InstalledStub Get(const Generator& generator, const Shape& shape) const;

 private:
  struct Object {
    Generator generator;
    std::map<std::string, Shape> shapes;  // By Name.
    GenericStubsOf* generic = nullptr;
    std::map<std::string, const gangway_stub*> stubs;
  };

  Object& ObjectOf(const Generator& generator);
  // Writes its inputs, and gives the arguments of `gangway gen`.
  static std::string WriteInputs(const Object& object, const std::string& stem);

  std::map<uint64_t, Object> objects_;  // By their generators.
};

}  // namespace gangway::test
