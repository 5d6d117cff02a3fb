#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
