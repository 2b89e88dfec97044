/* Runs single instructions from chosen states, and reports the states that they leave.
   The context of a signal is the way to set and read every register with no assembly: each instruction is followed
   by an illegal one, and the handler records one trial and returns into the next. `target.h` is written by the test. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "target.h"

struct state {
    unsigned char code[LONGEST];
    uint64_t pc, registers[REGISTERS];
    unsigned char data[DATA_SIZE];
};

static struct state *trials, own;
static size_t count, started;

static void save(struct state *state, ucontext_t *context) {
    mcontext_t *machine = &context->uc_mcontext;
    uint64_t *value = state->registers;
#define CELL(index, place, low, mask) { enum { n = index }; *value++ = (uint64_t)(place) >> low & mask; }
    CELLS
#undef CELL
    state->pc = (uintptr_t)PC;
    memcpy(state->data, (void *)DATA, DATA_SIZE);
}

static void restore(const struct state *state, ucontext_t *context) {
    mcontext_t *machine = &context->uc_mcontext;
    const uint64_t *value = state->registers;
#define CELL(index, place, low, mask) { enum { n = index }; place = (place & ~(mask << low)) | *value++ << low; }
    CELLS
#undef CELL
    PC = state->pc;
    memcpy((void *)DATA, state->data, DATA_SIZE);
    memcpy((void *)START, state->code, LONGEST);
    __builtin___clear_cache((char *)START, (char *)START + LONGEST);
}

static void finish(void) {
    exit(fwrite(trials, sizeof *trials, count, stdout) != count);
}

/* Registers that the C library relies on hold anything here, so this does not use it. */
static void step(int signal, siginfo_t *information, void *context) {
    save(started ? &trials[started - 1] : &own, context);
    /* Descriptions allow more misaligned accesses than some machines do, so such a trial shows nothing. */
    if (signal == SIGBUS && started)
        trials[started - 1].pc = MISALIGNED;
    own.pc = (uintptr_t)finish;
    restore(started < count ? &trials[started++] : &own, context);
}

int main(int argc, char **argv) {
    static char stack[1 << 17];
    static const unsigned char illegal[] = {ILLEGAL};
    static const int signals[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGTRAP};
    count = atoi(argv[1]);
    trials = malloc(count * sizeof *trials);
    int rights = PROT_READ | PROT_WRITE | PROT_EXEC;
    unsigned char *code = mmap((void *)CODE, 2 * (DATA - CODE), rights, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (code == MAP_FAILED || fread(trials, sizeof *trials, count, stdin) != count)
        return 1;
    for (size_t index = 0; index < DATA - CODE; index++)
        code[index] = illegal[index % sizeof illegal];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t index = 0; index < sizeof signals / sizeof *signals; index++)
        sigaction(signals[index], &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    ((void (*)(void))code)();
    return 1;
}
