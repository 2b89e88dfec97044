/* Two tasks share the CPU, switched by the timer. One hunts for primes and the other shows what you type.
 * Escape stops the machine.
 *
 *     isacc run --target amo --board lamune examples/lamune/tasks.c examples/lamune/switch.s
 */

#define TEXT ((volatile unsigned short *)0x1000)
#define INTERRUPT_NUMBER (*(volatile int *)0x22C0)
#define KEYBOARD (*(volatile int *)0x22C4)

enum { COLUMNS = 80, GREY = 0x70, GREEN = 0xA0, YELLOW = 0xE0 };
enum { TIMER_INTERRUPT, KEYBOARD_INTERRUPT };
enum { SCAN_RELEASE = 0xF0, SCAN_ESCAPE = 0x76, SCAN_BACKSPACE = 0x66, SCAN_SPACE = 0x29 };

/* A stopped task's registers, as switch.s leaves them on its stack. */
struct frame {
    unsigned registers[32];
};
enum { RESUME_REGISTER = 26 };

void install_vectors(void);
_Noreturn void stop_machine(void);

static struct frame *waiting_task;
static volatile unsigned ticks;

/* The handler moves only `sent` and the reader only `taken`, so the queue needs no lock. */
static volatile unsigned char queue[64];
static volatile unsigned sent, taken;

/* Called with the frame of the task that was running; returns that of the task to run. */
struct frame *on_interrupt(struct frame *running)
{
    int is_tick = INTERRUPT_NUMBER == TIMER_INTERRUPT;
    /* A tick can hide a key's interrupt, so the keyboard is read either way. */
    int code = KEYBOARD;
    if (code >= 0 && sent - taken < sizeof queue)
        queue[sent % sizeof queue] = code, sent++;
    if (!is_tick)
        return running;
    ticks++;
    struct frame *next = waiting_task;
    waiting_task = running;
    return next;
}

static void put(int row, int column, char character, int colours)
{
    TEXT[row * COLUMNS + column] = colours << 8 | character;
}

static void put_text(int row, const char *text)
{
    for (int column = 0; text[column]; column++)
        put(row, column, text[column], GREY);
}

static void put_number(int row, int last_column, unsigned number)
{
    do
        put(row, last_column--, '0' + number % 10, YELLOW);
    while (number /= 10);
}

static void hunt_primes(void)
{
    for (unsigned candidate = 3;; candidate += 2) {
        unsigned divisor = 3;
        while (divisor * divisor <= candidate && candidate % divisor)
            divisor += 2;
        if (divisor * divisor > candidate)
            put_number(1, 15, candidate);
    }
}

static int next_scan_code(void)
{
    while (taken == sent)
        put_number(0, 15, ticks);
    int code = queue[taken % sizeof queue];
    taken++;
    return code;
}

static int next_press(void)
{
    int code;
    while ((code = next_scan_code()) == SCAN_RELEASE)
        next_scan_code();
    return code;
}

static char letter_of(int code)
{
    static const unsigned char codes[26] = {
        0x1C, 0x32, 0x21, 0x23, 0x24, 0x2B, 0x34, 0x33, 0x43, 0x3B, 0x42, 0x4B, 0x3A,
        0x31, 0x44, 0x4D, 0x15, 0x2D, 0x1B, 0x2C, 0x3C, 0x2A, 0x1D, 0x22, 0x35, 0x1A,
    };
    for (int index = 0; index < 26; index++)
        if (codes[index] == code)
            return 'a' + index;
    return code == SCAN_SPACE ? ' ' : 0;
}

static void echo_keys(void)
{
    enum { FIRST = 7 };
    int column = FIRST;
    for (int code; (code = next_press()) != SCAN_ESCAPE;) {
        if (code == SCAN_BACKSPACE && column > FIRST)
            put(2, --column, ' ', GREEN);
        else if (letter_of(code) && column < COLUMNS)
            put(2, column++, letter_of(code), GREEN);
    }
}

int main(void)
{
    /* The second task starts as if it had been interrupted at its first instruction. */
    static struct frame second_stack[8];
    waiting_task = &second_stack[7];
    waiting_task->registers[RESUME_REGISTER] = (unsigned)hunt_primes;

    put_text(0, "ticks:");
    put_text(1, "prime:");
    put_text(2, "typed:");
    install_vectors();
    echo_keys();
    stop_machine();
}
