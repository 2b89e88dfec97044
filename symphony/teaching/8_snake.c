/*
 * Lesson 8: the library from C. Steer the snake with the arrow keys, and eat the apples.
 *
 *     isacc run --target symphony --board game 8_snake.c
 *     isacc build --target symphony --board game 8_snake.c --format turing-complete -o snake.asm
 *
 * The compiler keeps to the same rules as the earlier lessons, so it calls the same routines. The second command
 * writes assembly to paste into the game. The screen itself is the map: the snake looks at the pixel ahead.
 */
#include <stdio.h>
#include <symphony.h>

enum { SCALE = 8, WIDTH = 4 * SCALE, HEIGHT = 3 * SCALE, FIRST_LENGTH = 4, FRAME_MILLISECONDS = 120 };
enum { GRASS = COLOUR_BLACK, WALL = COLOUR_BLUE, SNAKE = COLOUR_GREEN, APPLE = COLOUR_RED };

struct point { signed char x, y; };

static uint8_t pixels[WIDTH * HEIGHT];

/* The places that the head has been, in a ring that is longer than any snake. */
enum { RING = 1024 };
static struct point trail[RING];

static void drop_apple(void)
{
    unsigned x, y;
    do {
        x = random_below(WIDTH).value;
        y = random_below(HEIGHT).value;
    } while (graphics_pixel(x, y).value != GRASS);
    graphics_plot(x, y, APPLE);
}

/* Takes one key for each frame, so that two quick turns both count. */
static struct point steer(struct point heading)
{
    switch (keyboard_poll().value) {
    case KEY_UP: return heading.y ? heading : (struct point){0, -1};
    case KEY_DOWN: return heading.y ? heading : (struct point){0, 1};
    case KEY_LEFT: return heading.x ? heading : (struct point){-1, 0};
    case KEY_RIGHT: return heading.x ? heading : (struct point){1, 0};
    default: return heading;
    }
}

/* Returns the number of apples eaten. */
static unsigned play(void)
{
    struct point head = {WIDTH / 4, HEIGHT / 2}, heading = {1, 0};
    graphics_clear(WALL);
    graphics_rectangle(1, 1, WIDTH - 2, HEIGHT - 2, GRASS);
    graphics_plot(WIDTH / 2, HEIGHT / 2, APPLE);

    for (unsigned step = 0, length = FIRST_LENGTH;; step++) {
        unsigned ahead = graphics_pixel(head.x, head.y).value;
        if (ahead == WALL || ahead == SNAKE)
            return length - FIRST_LENGTH;
        graphics_plot(head.x, head.y, SNAKE);
        trail[step % RING] = head;
        if (ahead == APPLE) {
            length++;
            drop_apple();
        } else if (step >= length) {
            struct point tail = trail[(step - length) % RING];
            graphics_plot(tail.x, tail.y, GRASS);
        }
        time_sleep(FRAME_MILLISECONDS);
        heading = steer(heading);
        head.x += heading.x;
        head.y += heading.y;
    }
}

int main(void)
{
    random_seed(time_now().low);
    graphics_open(pixels, SCALE);
    unsigned apples = play();
    time_sleep(1000);
    printf("Apples eaten: %u\n", apples);
}
