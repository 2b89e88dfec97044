/* Insertion sort: indexed loads and stores, and unsigned comparisons. */
#include <stdio.h>

static unsigned char letters[] = "thequickbrownfox";

int main(void)
{
    for (unsigned char next = 1; letters[next]; next++) {
        unsigned char letter = letters[next], place = next;
        for (; place && letters[place - 1] > letter; place--)
            letters[place] = letters[place - 1];
        letters[place] = letter;
    }
    for (unsigned char index = 0; letters[index]; index++)
        putchar(letters[index]);
    putchar('\n');
    return 0;
}
