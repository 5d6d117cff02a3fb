// int32_t call_host_jit(thread, method, a, b, stub), in the registers of profiles/host-jit.toml.
// No exception passes through it.
  .text
  .p2align 4
  .globl call_host_jit
  .type call_host_jit, %function

#if defined(__x86_64__)
call_host_jit:
  push %r15
  mov %rdi, %r15
  call *%r8
  pop %r15
  ret
#elif defined(__i386__)
call_host_jit:
  push %ebx
  push %esi
  push %edi
  mov 16(%esp), %esi
  mov 20(%esp), %ecx
  mov 24(%esp), %eax
  mov 28(%esp), %edx
  call *32(%esp)
  pop %edi
  pop %esi
  pop %ebx
  ret
#elif defined(__aarch64__)
call_host_jit:
  stp x19, x30, [sp, #-16]!
  mov x19, x0
  blr x4
  ldp x19, x30, [sp], #16
  ret
#elif defined(__arm__)
  .syntax unified
  .thumb
  .thumb_func
call_host_jit:
  push {r9, lr}
  mov r9, r0
  ldr ip, [sp, #8]
  blx ip
  pop {r9, pc}
#elif defined(__riscv)
call_host_jit:
  addi sp, sp, -16
  sd ra, 8(sp)
  sd s1, 0(sp)
  mv s1, a0
  jalr a4
  ld s1, 0(sp)
  ld ra, 8(sp)
  addi sp, sp, 16
  ret
#endif

  .section .note.GNU-stack, "", %progbits
