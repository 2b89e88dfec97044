register unsigned long status __asm__("r9");
struct device { char mode; volatile unsigned ready : 1; } device;
_Noreturn void stop(void);
_Atomic int counter;

__attribute__((interrupt)) void handler(int *p)
{
    register int argument __asm__("r2") = 1;
    __asm__("op %1, %0, %[n], %%" : "=m"(*p), "=&r"(status) : [n] "i"(4), "r"(argument) : "cc", "r3");
    device.ready = 1;
    counter++;
    stop();
}

int walk(int last, ...) { return (&last)[1]; }

// has: function @handler(i32 %0) interrupt
// has: ["op ", 0, ", ", 1, ", ", 2, ", %"] (memory %1, immediate i32 4, "r2" %2) -> i32 "r9" early clobbers ["r3"] memory
// has: write_register "r9"
// has: load i8 %5 align 1 volatile
// has: enter_critical
// has: unreachable
// has: home 0
