#include <gangway/generator.h>

extern Generator generator;
