// Loads the dylib that its argument names, and calls the `main` there.
#include "dylib.h"

int main(int /*argc*/, char** argv) {
  return reinterpret_cast<int (*)()>(gangway::test::Dylib(argv[1]).Find("main"))();
}
