// void bench_registers_loop(size_t count, void* thread, const void* method, void* stub,
//                           bench_pair pairs[3])
// Calls a stub with the `registers` entry of the host-jit profile, which C cannot spell. It passes
// the addresses of the result, which is the last pair, and of the other two.
  .intel_syntax noprefix
  .text
  .globl bench_registers_loop
  .type bench_registers_loop, @function
  .p2align 6
bench_registers_loop:
  push rbx
  push r12
  push r13
  push r14
  push r15
  mov rbx, rdi
  mov r15, rsi
  mov r12, rdx
  mov r13, rcx
  mov r14, r8
  .p2align 6
1:
  mov rsi, r12
  lea rdx, [r14 + 32]
  mov rcx, r14
  lea r8, [r14 + 16]
  call r13
  dec rbx
  jnz 1b
  pop r15
  pop r14
  pop r13
  pop r12
  pop rbx
  ret
  .size bench_registers_loop, . - bench_registers_loop
  .section .note.GNU-stack, "", @progbits
