/* The C library on Linux. It leaves its folder as it found it. HAS_KERNEL adds what the emulator does not do. */
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) || printf("line %d: %s\n", __LINE__, #condition))

static char large[40000], back[40000];

static void streams(void)
{
    for (size_t index = 0; index < sizeof large; index++)
        large[index] = 'a' + index % 23;
    FILE *file = fopen("data", "w+");
    CHECK(fprintf(file, "%d %s\n%300s\n", 12, "word", "wide") == 309 && ftell(file) == 309);
    CHECK(fwrite(large, 4, 10000, file) == 10000 && fputc('!', file) == '!');
    rewind(file);
    int number;
    char word[8], *line = NULL;
    size_t size = 0;
    CHECK(fscanf(file, "%d %7s", &number, word) == 2 && number == 12 && ftell(file) == 7);
    CHECK(fgetc(file) == '\n' && getline(&line, &size, file) == 301 && !strcmp(line + 296, "wide\n"));
    CHECK(fread(back, 1, sizeof back, file) == sizeof back && !memcmp(large, back, sizeof back));
    CHECK(getc(file) == '!' && getc(file) == EOF && feof(file) && ungetc('?', file) == '?' && !feof(file));
    CHECK(!fseek(file, 3, SEEK_SET) && getc(file) == 'w' && !fseek(file, 0, SEEK_CUR) && fputs("ARD", file) > 0);
    CHECK(freopen("data", "a+", file) && fputs("end", file) > 0 && ftell(file) == 40313);
    CHECK(!fseek(file, 0, SEEK_SET) && fgets(word, 8, file) && !strcmp(word, "12 wARD") && !fclose(file));

    CHECK((file = fopen("data", "r")) && fputc('x', file) == EOF && ferror(file) && fprintf(file, "%d", 1) < 0);
    CHECK(!fclose(file) && !fopen("data", "wx") && errno == EEXIST && !fopen("data/x", "r"));
    puts(strerror(errno));
    CHECK((file = tmpfile()) && !setvbuf(file, NULL, _IONBF, 0) && fputs("ab", file) > 0);
    CHECK(lseek(fileno(file), 0, SEEK_CUR) == 2 && !fclose(file));
    free(line);
}

static void files(void)
{
    struct stat status;
    CHECK(!mkdir("folder", 0777) && !rename("data", "folder/data") && access("data", F_OK) && !chdir("folder"));
    CHECK(!stat("data", &status) && S_ISREG(status.st_mode) && status.st_size == 40313);
    CHECK(open("data", O_RDONLY | O_DIRECTORY) < 0 && errno == ENOTDIR);
    int file = open("data", O_RDONLY), ends[2];
    char *mapped = mmap(NULL, 5000, PROT_READ, MAP_PRIVATE, file, 4096), byte;
    CHECK(mapped[0] == large[4096 - 309] && !munmap(mapped, 5000) && !isatty(file) && !close(file) && close(file));
    CHECK(!pipe(ends) && write(ends[1], "p", 1) == 1 && !close(ends[1]));
    CHECK(read(ends[0], &byte, 1) == 1 && byte == 'p' && !read(ends[0], &byte, 1));
    CHECK(!chdir("..") && remove("folder") && errno == ENOTEMPTY && !remove("folder/data") && !remove("folder"));
}

/* Blocks of all sizes come and go, and each keeps its own contents. */
static void heap(void)
{
    static struct { unsigned char *memory; size_t size; } blocks[64];
    for (int round = 0; round < 1500; round++) {
        int index = rand() % 64;
        size_t size = rand() % (round % 16 ? 600 : 9000) + 1, kept = blocks[index].size;
        unsigned char *memory = blocks[index].memory;
        if (round % 3) {
            memory = realloc(memory, size);
            kept = kept < size ? kept : size;
            CHECK(!kept || (memory[0] == index && memory[kept - 1] == index));
        } else {
            free(memory);
            memory = round % 2 ? calloc(size, 1) : aligned_alloc(64, size);
            CHECK(round % 2 ? !memory[0] && !memory[size / 2] && !memory[size - 1] : !((uintptr_t)memory % 64));
        }
        CHECK(!((uintptr_t)memory % _Alignof(long long)));
        blocks[index].memory = memset(memory, index, blocks[index].size = size);
    }
    char *volatile huge = calloc(100, 1 << 20);
    CHECK(huge && !huge[99 << 20]);
    free(huge);
    CHECK(!(huge = malloc(SIZE_MAX - 99)) && errno == ENOMEM);
}

static void strings(void)
{
    for (int size = 0; size < 80; size++) {
        for (int from = 0; from < 20; from += 3) {
            memcpy(back, large, 128);
            memmove(back + 9, back + from, size);
            for (int at = 0; at < 100; at++)
                CHECK(back[at] == large[at < 9 || at >= 9 + size ? at : at - 9 + from]);
            memset(back + from, '-', size + 1);
            back[from + size] = 0;
            CHECK(strlen(back + from) == (size_t)size && memchr(back + from, 0, 99) == back + from + size);
            CHECK(strspn(back + from, "-") == (size_t)size && !memchr(back + from, 0, size));
            CHECK(memcmp(back + from, large, size + 1) < 0);
        }
    }
}

static volatile sig_atomic_t caught;
static void catch(int number) { caught += number; }
static void farewell(void) { printf("farewell"); }

int main(int count, char **arguments, char **environment)
{
    static jmp_buf landing;
    printf("%d %s %s\n", count, arguments[1], arguments[2]);
    CHECK(!arguments[3] && environment[0] && getenv("PATH") && !getenv("PAT"));
    CHECK(time(NULL) > 1700000000 && clock() >= 0 && !usleep(1));
    streams();
    files();
    heap();
    strings();
    CHECK(signal(SIGTERM, catch) == SIG_DFL && !raise(SIGTERM) && caught == SIGTERM);
#ifdef HAS_KERNEL
    CHECK(!kill(getpid(), SIGTERM) && caught == 2 * SIGTERM && WEXITSTATUS(system("exit 3")) == 3);
#endif
    if (!setjmp(landing))
        longjmp(landing, 0);
    return atexit(farewell);
}
