// machine_switch.S for Windows x64, where an image has all 16 bytes of each xmm register. Guest
// code starts with the flags in `guest_flags`.
#define TRAP_COUNT 24

  .data
  .balign 8
  .globl guest_flags
guest_flags:
  .quad 0x202
host_stack:
  .quad 0
  .text

.macro EACH_XMM operation
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \operation \n
  .endr
.endm
.macro LOAD n
  movups 16 * \n(%rsp), %xmm\n
.endm
.macro STORE n
  movups %xmm\n, 16 * \n(%rsp)
.endm

  .balign 16
  .globl EnterImage
EnterImage:
  .irp r, rbx, rbp, rsi, rdi, r12, r13, r14, r15
    push %\r
  .endr
  sub $256, %rsp
  EACH_XMM STORE
  mov %rsp, host_stack(%rip)
  mov %rcx, %rsp
  EACH_XMM LOAD
  add $256, %rsp
  .irp r, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\r
  .endr
  push guest_flags(%rip)
  popfq
  ret

  .balign 16
  .globl FirstTrap
FirstTrap:
  .set number, 0
  .rept TRAP_COUNT
    .balign 16
    push $number
    jmp leave_guest
    .set number, number + 1
  .endr

leave_guest:
  .irp r, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbp, rbx, rdx, rcx, rax
    push %\r
  .endr
  sub $256, %rsp
  EACH_XMM STORE
  mov %rsp, %rax
  mov host_stack(%rip), %rsp
  EACH_XMM LOAD
  add $256, %rsp
  .irp r, r15, r14, r13, r12, rdi, rsi, rbp, rbx
    pop %\r
  .endr
  ret
