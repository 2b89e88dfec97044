/* Accesses that a test inside a loop guards, and that would fault without it. */
void emit(long long);
volatile int five = 5;
static const int exhausted = 0;
union { long aligned; char bytes[16]; } buffer;

static __attribute__((noinline)) void spend(int *credit, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        if (*credit == 0)
            break;
        *credit -= 1;
    }
}

static long fetch(char *from)
{
    return (__UINTPTR_TYPE__)from % _Alignof(long) == 0 ? *(long *)from : *from;
}

int main(void)
{
    int credit = 7;
    long sum = 0;

    spend((int *)&exhausted, five);
    spend(&credit, five);
    emit(credit);
    buffer.bytes[1] = 3;
    for (int i = 0, rounds = five; i < rounds; i++)
        sum = sum * 3 + fetch(buffer.bytes + 1);
    emit(sum);
    return 0;
}
