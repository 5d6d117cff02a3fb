// The generator that the build itself runs has nothing from runtime/, which it helps to make.
#include "subcommand.h"

namespace gangway {

std::vector<std::pair<const char*, Action (*)(Options&)>> Subcommands() {
  return {
      {"list", DeclareList},       {"gen", DeclareGen}, {"show", DeclareShow},
#ifdef GANGWAY_HAS_CALL
      {"call", DeclareCall},
#endif
      {"profile", DeclareProfile},
#ifdef GANGWAY_HAS_BENCH
      {"bench", DeclareBench},
#endif
#ifndef GANGWAY_GENERATOR_ONLY
      {"trace", DeclareTrace},
#endif
  };
}

}  // namespace gangway
