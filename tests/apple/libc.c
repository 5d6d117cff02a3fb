/* What a dylib cannot take from a Linux process, because there the variadic arguments would be in
 * registers. Apple's va_list is a pointer, and AAPCS64's can be told that no registers are left. */
struct linux_va_list {
  void *stack, *core_end, *floats_end;
  int core_offset, floats_offset;
};

int linux_vprintf(const char* format, struct linux_va_list* arguments) __asm__("_vprintf");

int printf(const char* format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  struct linux_va_list rest = {.stack = arguments};
  return linux_vprintf(format, &rest);
}
