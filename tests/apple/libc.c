/* What a library cannot take from a Linux process, because there the variadic arguments would be in
 * other registers. On arm64, Apple's va_list and Windows's are pointers, and AAPCS64's can be told
 * that no registers are left. */
#ifdef __aarch64__
struct linux_va_list {
  void *stack, *core_end, *floats_end;
  int core_offset, floats_offset;
};

int vprintf(const char* format, struct linux_va_list* arguments);

int printf(const char* format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  struct linux_va_list rest = {.stack = arguments};
  return vprintf(format, &rest);
}
#endif
