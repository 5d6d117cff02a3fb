// See mock.h.
        .intel_syntax noprefix
        .text
        .globl call_with_registers
call_with_registers:
        .irp saved, rbp, rbx, r12, r13, r14, r15
        push \saved
        .endr
        sub rsp, 72
        mov rax, rdi
        mov rdi, [rsi]
        mov rdx, [rsi + 16]
        mov rcx, [rsi + 24]
        mov rbx, [rsi + 32]
        mov r15, [rsi + 40]
        mov rsi, [rsi + 8]
        call rax
        add rsp, 72
        .irp saved, r15, r14, r13, r12, rbx, rbp
        pop \saved
        .endr
        ret

        .section .note.GNU-stack, "", @progbits
