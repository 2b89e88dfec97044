/* Counters that wrap, and bounds that the loop never reaches. */
void emit(long long);
volatile unsigned zero = 0;
static long items[300];

static __attribute__((noinline)) int find(long *list, unsigned count, long wanted)
{
    for (unsigned i = 0; i < count; i++)
        if (list[i] == wanted)
            return 1;
    return 0;
}

int main(void)
{
    unsigned top = -1u + zero, total = 0;
    unsigned char small = zero;
    int rounds = 0;

    do
        items[small & 255] = small & 255;
    while (++small != zero);
    for (small = 250 + zero; small != 4; small++)
        total += items[small & 255];
    emit(total);
    for (int i = top / 2 - 2; i > 0; i++)
        rounds++;
    emit(rounds);
    for (unsigned i = top - 5; i < top && rounds < 40; i += 4)
        rounds++;
    emit(rounds);
    for (unsigned count = top / 2 + 2; count > top / 64; count = count / 2 + 1)
        emit(find(items, count, 7));
    return 0;
}
