/* <string.h> and <ctype.h>. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char *volatile source = "one, two;;three";

static int sign(int value)
{
    return (value > 0) - (value < 0);
}

int main(void)
{
    char text[40];
    strncat(strcat(strcpy(text, source), " & "), source, 3);
    printf("%s %d\n", text, (int)strlen(text));
    printf("%s|%s|%s|%s\n", strchr(text, 't'), strrchr(text, 't'), strstr(text, "ee"), strpbrk(text, "&;"));
    printf("%d %d %d\n", (int)strspn(text, "neo"), (int)strcspn(text, ";"), !strstr(text, "ones"));
    printf("%d %d %d %d\n", sign(strcmp(text, source)), sign(strncmp(text, source, 15)), sign(strcmp(source, "onf")),
           sign(memcmp(source, "\x80", 1)));
    for (char *word = strtok(text, ",; &"); word; word = strtok(NULL, ",; &")) {
        *word = toupper(*word);
        printf("[%s]", word);
    }
    strncpy(text, source + 10, 8);
    printf("\n%s %d %d\n", text, text[7], (int)((char *)memchr(text, 0, 9) - text));

    int letters = 0, digits = 0, spaces = 0, marks = 0;
    for (int character = EOF; character < 256; character++) {
        letters += isalpha(character) != 0;
        digits += isxdigit(character) != 0;
        spaces += isspace(character) != 0;
        marks += ispunct(character) != 0;
    }
    printf("%d %d %d %d\n", letters, digits, spaces, marks);
    return 0;
}
