/* From reset to `main`. Each step is compiled in only if the driver finds that the program needs it. */
#include <isacc/system.h>

/* Declared here so that the smallest programs parse no standard header. */
extern _Noreturn void exit(int);
extern void *memcpy(void *, const void *, size_t);
extern void *memset(void *, int, size_t);
extern void __store_data(void);

extern char __data_load[], __data_start[], __data_end[], __bss_start[], __bss_end[];
extern void (*__init_array_start[])(void), (*__init_array_end[])(void);

#ifdef __ISACC_MAIN_TAKES_ARGUMENTS__
extern int main(int, char **);
#else
extern int main(void);
#endif

void __start(void)
{
#ifdef __ISACC_COPY_DATA__
    memcpy(__data_start, __data_load, (size_t)__data_end - (size_t)__data_start);
#endif
#ifdef __ISACC_CLEAR_BSS__
    memset(__bss_start, 0, (size_t)__bss_end - (size_t)__bss_start);
#endif
#ifdef __ISACC_STORE_DATA__
    __store_data();
#endif
#if defined __ISACC_COPY_DATA__ || defined __ISACC_CLEAR_BSS__ || defined __ISACC_STORE_DATA__
    /* The linker's symbols overlap the program's variables, which the optimizer cannot see. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
#ifdef __ISACC_CONSTRUCTORS__
    for (void (**next)(void) = __init_array_start; (size_t)next < (size_t)__init_array_end; next++)
        (*next)();
#endif
#ifdef __ISACC_MAIN_TAKES_ARGUMENTS__
    int count;
    char **arguments = __read_arguments(&count);
    exit(main(count, arguments));
#else
    exit(main());
#endif
}
