/* Draws the Mandelbrot set in text. Fixed-point numbers keep it quick on CPUs with no floats, or even no multiplier. */
#include <stdio.h>

/* Coordinates stay below 8 in magnitude, so their products fit in any `long`. */
typedef long Fixed;

enum { FRACTION_BITS = 12, ONE = 1 << FRACTION_BITS, COLUMNS = 72, ROWS = 25, MOST_STEPS = 30 };

/* Counts the steps of z = z^2 + c until z leaves the circle of radius 2. */
static int steps_to_escape(Fixed real, Fixed imaginary)
{
    Fixed x = 0, y = 0;
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        Fixed x_squared = x * x >> FRACTION_BITS, y_squared = y * y >> FRACTION_BITS;
        if (x_squared + y_squared > 4 * ONE)
            return steps;
        y = (x * y >> (FRACTION_BITS - 1)) + imaginary;
        x = x_squared - y_squared + real;
    }
    return MOST_STEPS;
}

int main(void)
{
    static const char shades[] = "    ..,,::;;--==++**xx%%&&####@";
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            Fixed real = (column - 3 * COLUMNS / 4) * (ONE / 25), imaginary = (row - ROWS / 2) * (ONE / 11);
            putchar(shades[steps_to_escape(real, imaginary)]);
        }
        putchar('\n');
    }
    return 0;
}
