/* The same memory through different names, types and widths. */
void emit(long long);
volatile int one = 1;

struct point { short x, y; float weight; };
union pun { float real; unsigned long bits; unsigned char units[4]; };
static int first[8], second[8], counter;
static char text[16] = "overlap";

static struct point swapped(struct point p) { return (struct point){ p.y, p.x, p.weight / 4 }; }
static __attribute__((noinline)) void bump(void) { counter++; }
static __attribute__((noinline)) int peek(void) { return counter; }

static __attribute__((noinline)) int by_difference(char *destination, char *cursor)
{
    destination[0] = 1;
    destination[text + 8 - cursor] = 2;
    return destination[0];
}

int main(void)
{
    union pun pun = { .bits = 0 };
    struct point p = { 1, 2, 3.5f }, q;
    int *either = one ? first : second;
    char buffer[4];

    pun.real = 1.5f * one;
    pun.units[1] ^= 0x10;
    emit(pun.bits);
    for (int i = 0; i < 3; i++)
        q = p, p = swapped(q);
    emit(p.x * 10 + p.y + (long)((float)(p.weight * 128.0) + q.weight));
    first[2] = 5;
    either[2] = 6;
    emit(first[2]);
    for (int i = 0; i < 8 * one; i++) {
        counter += i;
        if (i & 2)
            bump();
        second[0] += peek() + either[i];
        first[one] += either[1];
    }
    emit(counter + second[0] + first[1]);
    emit(by_difference(buffer, text + 8 * one));
    return 0;
}
