// Switches between the test and the code under test with every register in memory.
//
// EnterImage(image) loads the registers from an image on the guest's stack and jumps. Each trap
// pushes an image, with its own number where the PC was, and makes EnterImage return it.
#define TRAP_COUNT 24

.macro FUNCTION name
  .balign 16
  .globl \name
  .type \name, %function
\name:
.endm

.macro TRAPS
  FUNCTION FirstTrap
  .set number, 0
  .rept TRAP_COUNT
    .balign 16
    TRAP
    .set number, number + 1
  .endr
.endm

  .bss
  .balign 8
host_stack:
  .zero 8
  .text

#if defined(__x86_64__)

// In the images, a second copy of a neighbouring register stands in for the stack pointer.
FUNCTION EnterImage
  .irp r, rbx, rbp, r12, r13, r14, r15
    push %\r
  .endr
  mov %rsp, host_stack(%rip)
  mov %rdi, %rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups 16 * \n(%rsp), %xmm\n
  .endr
  add $256, %rsp
  .irp r, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\r
  .endr
  ret

.macro TRAP
  push $number
  jmp leave_guest
.endm
TRAPS

leave_guest:
  .irp r, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbp, rbx, rdx, rcx, rax
    push %\r
  .endr
  sub $256, %rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups %xmm\n, 16 * \n(%rsp)
  .endr
  mov %rsp, %rax
  mov host_stack(%rip), %rsp
  .irp r, r15, r14, r13, r12, rbp, rbx
    pop %\r
  .endr
  ret

#elif defined(__i386__)

FUNCTION EnterImage
  mov 4(%esp), %eax
  .irp r, ebx, ebp, esi, edi
    push %\r
  .endr
  call 1f
1:pop %ecx
  mov %esp, host_stack - 1b(%ecx)
  mov %eax, %esp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%esp), %xmm\n
  .endr
  frstor 128(%esp)
  add $128 + 108, %esp
  .irp r, eax, ecx, edx, ebx, ebp, ebp, esi, edi
    pop %\r
  .endr
  ret

.macro TRAP
  push $number
  jmp leave_guest
.endm
TRAPS

leave_guest:
  .irp r, edi, esi, ebp, ebp, ebx, edx, ecx, eax
    push %\r
  .endr
  sub $128 + 108, %esp
  fnsave 128(%esp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%esp)
  .endr
  mov %esp, %eax
  call 1f
1:pop %ecx
  mov host_stack - 1b(%ecx), %esp
  .irp r, edi, esi, ebp, ebx
    pop %\r
  .endr
  ret

#elif defined(__arm__)

  .syntax unified
  .thumb

.macro HOST_STACK reg
  ldr \reg, 2f
1:add \reg, pc
  b 3f
  .balign 4
2:.word host_stack - (1b + 4)
3:
.endm

FUNCTION EnterImage
  push {r4-r11, lr}
  vpush {d8-d15}
  HOST_STACK r1
  str sp, [r1]
  mov sp, r0
  vpop {d0-d15}
  pop {r0-r12, lr}
  pop {lr}
  pop {pc}

.macro TRAP
  sub sp, #8
  push {r0-r12, lr}
  movs r0, #number
  b leave_guest
.endm
TRAPS

leave_guest:
  str lr, [sp, #56]
  str r0, [sp, #60]
  vpush {d0-d15}
  mov r0, sp
  HOST_STACK r1
  ldr r1, [r1]
  mov sp, r1
  vpop {d8-d15}
  pop {r4-r11, pc}

#elif defined(__aarch64__)

// x18 is the one register that no stub uses, so it carries the PC and the trap's number.
.macro EVERY_REGISTER access
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
    \access q\n, [sp, #16 * \n]
    \access x\n, [sp, #512 + 8 * \n]
  .endr
  \access q31, [sp, #496]
  \access x18, [sp, #760]
.endm

FUNCTION EnterImage
  sub sp, sp, #768
  EVERY_REGISTER str
  adrp x1, host_stack
  mov x2, sp
  str x2, [x1, :lo12:host_stack]
  mov sp, x0
  EVERY_REGISTER ldr
  add sp, sp, #768
  ret x18

.macro TRAP
  mov x18, #number
  b leave_guest
.endm
TRAPS

leave_guest:
  sub sp, sp, #768
  EVERY_REGISTER str
  mov x0, sp
  adrp x1, host_stack
  ldr x1, [x1, :lo12:host_stack]
  str x0, [x1, #512]
  mov sp, x1
  EVERY_REGISTER ldr
  add sp, sp, #768
  ret

#elif defined(__riscv)

// t6 holds nothing from one of a stub's steps to the next, so it carries the PC and the trap's
// number. sp, gp and tp are not in the image.
.macro EVERY_REGISTER core, float
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \float f\n, 8 * \n(sp)
    .if \n == 1 || \n > 4
      \core x\n, 256 + 8 * \n(sp)
    .endif
  .endr
.endm

FUNCTION EnterImage
  addi sp, sp, -512
  EVERY_REGISTER sd, fsd
  sd sp, host_stack, a1
  mv sp, a0
  EVERY_REGISTER ld, fld
  addi sp, sp, 512
  jr t6

.macro TRAP
  li t6, number
  j leave_guest
.endm
TRAPS

leave_guest:
  addi sp, sp, -512
  EVERY_REGISTER sd, fsd
  ld a1, host_stack
  sd sp, 256 + 8 * 10(a1)
  mv sp, a1
  EVERY_REGISTER ld, fld
  addi sp, sp, 512
  ret

#endif

  .section .note.GNU-stack, "", %progbits
