// void call_with_registers(Machine*): calls a stub with every core register and its stack
// arguments set. mock_runtime.h has the record, whose last stack word is the stub's address.
#define WORD __SIZEOF_POINTER__
#define FLOATS (32 * WORD)
#define STACK (FLOATS + 8 * 32)
#define STACK_SIZE (32 * WORD)
#define STACK_POINTER (STACK + STACK_SIZE)

  .text
  .p2align 4
  .globl call_with_registers, return_from_stub
  .hidden return_from_stub
  .type call_with_registers, %function

#if defined(__x86_64__)
call_with_registers:
  .cfi_startproc
  .cfi_undefined rip
  .irp r, rbx, rbp, r12, r13, r14, r15
  push %\r
  .endr
  sub $STACK_SIZE + 8, %rsp
  mov %rdi, %rax
  lea STACK(%rax), %rsi
  mov %rsp, %rdi
  mov $STACK_SIZE / 8, %ecx
  rep movsq
  mov %rsp, STACK_POINTER(%rax)
  .set at, 0
  .irp r, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
  .set at, at + 8
  .ifnc \r, rsp
  mov at(%rax), %\r
  .endif
  .endr
  mov (%rax), %rax
  call *STACK_SIZE - 8(%rsp)
return_from_stub:
  emms  // Drops a long double result.
  add $STACK_SIZE + 8, %rsp
  .irp r, r15, r14, r13, r12, rbp, rbx
  pop %\r
  .endr
  ret
  .cfi_endproc

#elif defined(__i386__)
call_with_registers:
  .cfi_startproc
  .cfi_undefined eip
  mov 4(%esp), %eax
  .irp r, ebx, ebp, esi, edi
  push %\r
  .endr
  sub $STACK_SIZE + 28, %esp
  add 32(%eax), %esp  // x86 has no register 8, so that word says how far to misalign the stack.
  lea STACK(%eax), %esi
  mov %esp, %edi
  mov $STACK_SIZE / 4, %ecx
  rep movsl
  mov %esp, STACK_POINTER(%eax)
  .set at, 0
  .irp r, ecx, edx, ebx, esp, ebp, esi, edi
  .set at, at + 4
  .ifnc \r, esp
  mov at(%eax), %\r
  .endif
  .endr
  mov (%eax), %eax
  call *STACK_SIZE - 4(%esp)
return_from_stub:
  emms  // Drops a floating-point result.
  and $-16, %esp  // A callee pops the address of a result.
  add $STACK_SIZE + 28, %esp
  .irp r, edi, esi, ebp, ebx
  pop %\r
  .endr
  ret
  .cfi_endproc

#elif defined(__aarch64__)
call_with_registers:
  .cfi_startproc
  .cfi_undefined x30
  .irp r, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30, d8, d9, d10, d11, d12, d13, d14, d15
  str \r, [sp, #-16]!
  .endr
  sub sp, sp, #STACK_SIZE
  mov x30, x0
  mov x0, sp
  str x0, [x30, #STACK_POINTER]
  add x1, x30, #STACK
  .rept STACK_SIZE / 8
  ldr x2, [x1], #8
  str x2, [x0], #8
  .endr
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
  ldr d\n, [x30, #FLOATS + 8 * \n]
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
  ldr x\n, [x30, #8 * \n]
  .endr
  ldr x30, [sp, #STACK_SIZE - 8]
  blr x30
return_from_stub:
  add sp, sp, #STACK_SIZE
  .irp r, d15, d14, d13, d12, d11, d10, d9, d8, x30, x29, x28, x27, x26, x25, x24, x23, x22, x21, x20, x19
  ldr \r, [sp], #16
  .endr
  ret
  .cfi_endproc

#elif defined(__riscv)
.macro PRESERVED core, float
  \core ra, STACK_SIZE(sp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
  \core s\n, STACK_SIZE + 16 + 16 * \n(sp)
  \float fs\n, STACK_SIZE + 24 + 16 * \n(sp)
  .endr
.endm

call_with_registers:
  .cfi_startproc
  .cfi_undefined ra
  addi sp, sp, -(STACK_SIZE + 208)
  PRESERVED sd, fsd
  mv ra, a0
  sd sp, STACK_POINTER(ra)
  .set at, 0
  .rept STACK_SIZE / 8
  ld t0, STACK + at(ra)
  sd t0, at(sp)
  .set at, at + 8
  .endr
  .irp n, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  ld x\n, 8 * \n(ra)
  fld f\n, FLOATS + 8 * \n(ra)
  .endr
  ld ra, STACK_SIZE - 8(sp)
  jalr ra
return_from_stub:
  PRESERVED ld, fld
  addi sp, sp, STACK_SIZE + 208
  ret
  .cfi_endproc

#elif defined(__arm__)
  .syntax unified
  .arm
call_with_registers:
  .fnstart
  push {r3-r11, lr}
  vpush {d8-d15}
  sub sp, sp, #STACK_SIZE
  mov lr, r0
  mov r0, sp
  str r0, [lr, #STACK_POINTER]
  add r1, lr, #STACK
  .rept STACK_SIZE / 4
  ldr r2, [r1], #4
  str r2, [r0], #4
  .endr
  ldm lr, {r0-r12}
  ldr lr, [sp, #STACK_SIZE - 4]
  blx lr
return_from_stub:
  add sp, sp, #STACK_SIZE
  vpop {d8-d15}
  pop {r3-r11, pc}
  .fnend
#endif

  .size call_with_registers, . - call_with_registers
  .section .note.GNU-stack, "", %progbits
