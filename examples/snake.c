/* Snake, for Symphony. Steer with the arrow keys or WASD; Escape gives up.
 *
 *     isacc run --target symphony examples/snake.c
 */

#include <stdio.h>

enum { SCREEN_MODE, SCREEN_ADDRESS, SCREEN_SIZE };
enum { MODE_PIXELS = 2, SCALE = 8, WIDTH = 4 * SCALE, HEIGHT = 3 * SCALE, CELLS = WIDTH * HEIGHT };
enum { KEY_UP = 1, KEY_RIGHT, KEY_DOWN, KEY_LEFT, KEY_ESCAPE = 14, PRESSED = 0x100 };

/* Colours are RRRGGGBB. The picture is also the game's map. */
enum { EMPTY = 0x00, WALL = 0x4A, BODY = 0x14, HEAD = 0x5D, FOOD = 0xE0, CRASH = 0xFF };

#define NANOSECONDS_PER_MOVE 120000000u

static volatile unsigned char pixels[CELLS];

/* The snake's cells, from tail to head, in a ring. */
static unsigned short ring[1024];
static unsigned head, tail;
#define RING(index) ring[(index) % (sizeof ring / sizeof *ring)]

static void set_screen(unsigned setting, unsigned value)
{
    __asm__ volatile("screen %0, %1" : : "r"(setting), "r"(value));
}

static unsigned key_event(void)
{
    unsigned event;
    __asm__ volatile("keyboard %0" : "=r"(event));
    return event;
}

/* The low half of the time is enough for short waits. */
static unsigned nanoseconds(void)
{
    unsigned low;
    __asm__ volatile("time_0 %0" : "=r"(low));
    return low;
}

static unsigned random_cell(void)
{
    static unsigned state = 2463534242u;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state % CELLS;
}

static void place_food(void)
{
    unsigned cell = random_cell();
    for (int tries = 0; tries < CELLS; tries++, cell = (cell + 1) % CELLS)
        if (pixels[cell] == EMPTY) {
            pixels[cell] = FOOD;
            return;
        }
}

/* The step after the next press that changes anything: a distance between cells, or 0 to give up. */
static int steer(int step)
{
    for (unsigned event; (event = key_event()) != 0;) {
        int wanted;
        switch (event ^ PRESSED) {
        case KEY_UP: case 'w': wanted = -WIDTH; break;
        case KEY_DOWN: case 's': wanted = WIDTH; break;
        case KEY_LEFT: case 'a': wanted = -1; break;
        case KEY_RIGHT: case 'd': wanted = 1; break;
        case KEY_ESCAPE: return 0;
        default: continue;
        }
        if (wanted != step && wanted != -step)
            return wanted;
    }
    return step;
}

static void set_up(void)
{
    set_screen(SCREEN_MODE, MODE_PIXELS);
    set_screen(SCREEN_ADDRESS, (unsigned)pixels);
    set_screen(SCREEN_SIZE, SCALE - 1);
    for (int x = 0; x < WIDTH; x++)
        pixels[x] = pixels[CELLS - WIDTH + x] = WALL;
    for (int y = 0; y < HEIGHT; y++)
        pixels[y * WIDTH] = pixels[y * WIDTH + WIDTH - 1] = WALL;
    for (int length = 0; length < 4; length++) {
        head = length;
        RING(head) = HEIGHT / 2 * WIDTH + 4 + length;
        pixels[RING(head)] = BODY;
    }
    pixels[RING(head) + 6] = FOOD;
}

int main(void)
{
    int score = 0;
    set_up();
    for (int step = 1; (step = steer(step)) != 0;) {
        unsigned start = nanoseconds();
        unsigned next = RING(head) + step;
        int eats = pixels[next] == FOOD;
        if (!eats)
            pixels[RING(tail++)] = EMPTY;
        if (!eats && pixels[next] != EMPTY) {
            pixels[next] = CRASH;
            break;
        }
        pixels[RING(head)] = BODY;
        RING(++head) = next;
        pixels[next] = HEAD;
        if (eats) {
            score++;
            place_food();
        }
        while (nanoseconds() - start < NANOSECONDS_PER_MOVE) {
        }
    }
    printf("score: %d\n", score);
    return 0;
}
