#include <gangway/host/runtime.h>
#include <gangway/host/upcalls.h>

#include <cstdlib>

#include "app.h"

using namespace gangway::host;

extern std::unique_ptr<Runtime> runtime;
extern Thread& thread;
extern const MethodRecord *open, *compare, *qsort;
extern Rooted path;
extern const Class* io_exception;
extern int* items;
extern size_t count;
void Log(const std::string& text);
void CleanUp();
