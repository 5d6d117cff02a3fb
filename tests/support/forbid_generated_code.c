/* Usage: forbid_generated_code PROGRAM [ARGUMENT...] */
#include <stdio.h>
#include <unistd.h>

#include "no_executable_memory.h"

int main(int argc, char** argv) {
  RefuseGeneratedCode();
  if (argc > 1) execv(argv[1], argv + 1);
  perror("forbid_generated_code");
  return 125;
}
