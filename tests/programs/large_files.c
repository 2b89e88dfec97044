/* Files: writing, seeking, appending, scanning, renaming and removing. */
#include <errno.h>
#include <stdio.h>

int main(void)
{
    FILE *file = fopen("notes.txt", "w+");
    fprintf(file, "%d apples at %.2f\n", 12, 0.5);
    fputs("second line\n", file);
    printf("%ld\n", ftell(file));
    fseek(file, -5, SEEK_END);
    fwrite("LINE", 2, 2, file);
    rewind(file);

    int count;
    char word[16], line[32];
    double price;
    int fields = fscanf(file, "%d %15s at %lf ", &count, word, &price);
    printf("%d: %d %s %g\n", fields, count, word, price);
    ungetc(fgetc(file) - 'a' + 'A', file);
    printf("%s", fgets(line, sizeof line, file));
    int last = fgetc(file);
    printf("%d %d\n", last == EOF, feof(file) != 0);
    fclose(file);

    rename("notes.txt", "kept.txt");
    file = fopen("kept.txt", "a");
    fputc('!', file);
    fclose(file);
    file = fopen("kept.txt", "rb");
    fseek(file, 26, SEEK_SET);
    count = fread(line, 1, sizeof line, file);
    printf("%d %.*s\n", count, count, line);
    last = fputc('x', file);
    printf("%d %d\n", last == EOF, ferror(file) != 0);
    fclose(file);

    printf("%d\n", remove("kept.txt"));
    file = fopen("kept.txt", "r");
    printf("%d %d\n", !file, errno == ENOENT);
    return 0;
}
