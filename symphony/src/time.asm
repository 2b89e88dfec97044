; The clock, which counts nanoseconds since the start of 1970.

include divide

; Reads the clock.
; out: r1, r2 = the low and high halves of the nanoseconds
pub now:
    time_0 r1                   ; this one first: it latches the high half
    time_1 r2
    jmp r13

; Reads the clock in seconds.
; out: r1 = the seconds since 1970
pub seconds:
    mov r3, 0x3B9A              ; 1,000,000,000
    lsl r3, r3, 16
    or r3, r3, 0xCA00
    jmp scaled

; Reads the clock in milliseconds. The count wraps every 49 days, so use differences.
; out: r1 = the low 32 bits of the milliseconds since 1970
pub milliseconds:
    mov r3, 62_500              ; times 16 is 1,000,000
    lsl r3, r3, 4
scaled:
    time_0 r1
    time_1 r2
    jmp divide.wide

; Waits.
; in:  r1 = the milliseconds to wait
pub sleep:
    mov r3, 62_500
    lsl r3, r3, 4
    time_0 r2
    jmp sleep_test
sleep_one:
    add r2, r2, r3              ; a deadline this near can be told by the low half alone
    sub r1, r1, 1
sleep_wait:
    time_0 r4
    sub r4, r4, r2
    cmp r4, 0
    jl sleep_wait
sleep_test:
    cmp r1, 0
    jne sleep_one
    jmp r13
