/* What ties a function to its frame: variadic arguments, long jumps, labels and variable arrays. */
void emit(long long);
volatile int three = 3;
static __ISACC_JUMP_CELL_TYPE__ place[4];

static int sum(int count, ...)
{
    __builtin_va_list list;
    int total = 0;
    __builtin_va_start(list, count);
    while (count--)
        total += __builtin_va_arg(list, int);
    __builtin_va_end(list);
    return total;
}

static void leave(int how) { if (how) __builtin_longjmp(place, 1); }

static int guarded(int how)
{
    volatile int progress = 1;
    int kept = how * 5;
    if (__builtin_setjmp(place))
        return progress + kept;
    progress = 2;
    leave(how);
    return -1;
}

static int interpret(const char *code)
{
    static void *const handlers[] = { &&stop, &&add, &&twice, &&repeat };
    int value = 0, i;
    goto *handlers[(int)*code++];
add:
    value += 3;
    goto *handlers[(int)*code++];
repeat:
    for (i = 0; i < three; i++)
        value += i;
twice:
    value *= 2;
    goto *handlers[(int)*code++];
stop:
    return value;
}

static inline __attribute__((always_inline)) int squares(int count)
{
    int values[count], total = 0;
    for (int i = 0; i < count; i++)
        values[i] = i * i;
    for (int i = 0; i < count; i++)
        total += values[count - 1 - i] * i;
    return total;
}

int main(void)
{
    emit(sum(three, 4, 5, 6));
    emit(guarded(0));
    emit(guarded(three));
    emit(interpret("\1\2\3\1"));
    for (int i = 1; i < 9; i++)
        emit(squares(i + three));
    return 0;
}
