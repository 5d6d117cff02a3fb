#ifdef _WIN32
#include <windows.h>
#endif
#include <gangway/c_api.h>

gangway_callback callback;
void* thread;

/* Windows. */
gangway_generator* generator;
gangway_function function;
uint8_t *code, *table;
size_t capacity;

/* Apple, whose SDK is not here. */
#ifdef __APPLE__
unsigned long key;
int pthread_setspecific(unsigned long key, const void* value);
#endif
