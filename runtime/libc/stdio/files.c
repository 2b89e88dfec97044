/* The file store: a list of named files on the heap, empty at start-up. A removed file lives until its last close. */
#include <errno.h>
#include <isacc/stream.h>
#include <stdlib.h>
#include <string.h>

static File *files;

/* Returns the link that points to the file, or the null link at the end. */
static File **find(const char *name)
{
    File **link = &files;
    while (*link && strcmp((*link)->name, name))
        link = &(*link)->next;
    return link;
}

static char *copy_name(const char *name)
{
    char *copy = malloc(strlen(name) + 1);
    return copy ? strcpy(copy, name) : NULL;
}

static File *create(const char *name)
{
    File *file = malloc(sizeof *file);
    char *copy = file ? copy_name(name) : NULL;
    if (!copy) {
        free(file);
        return NULL;
    }
    *file = (File){.next = files, .name = copy, .references = 1};
    return files = file;
}

static void release(File *file)
{
    if (file && !--file->references) {
        free(file->name);
        free(file->data);
        free(file);
    }
}

static FILE *refuse(int error)
{
    errno = error;
    return NULL;
}

static FILE *attach(FILE *stream, const char *name, const char *mode)
{
    int flags = *mode == 'r' ? STREAM_READS : *mode == 'w' ? STREAM_WRITES : STREAM_WRITES | STREAM_APPENDS;
    if (flags & STREAM_APPENDS && *mode != 'a')
        return refuse(EINVAL);
    if (strchr(mode, '+'))
        flags |= STREAM_READS | STREAM_WRITES;

    File *file = *find(name);
    if (file && strchr(mode, 'x'))
        return refuse(EEXIST);
    if (!file && (*mode == 'r' || !*name))
        return refuse(ENOENT);
    if (!file && !(file = create(name)))
        return refuse(ENOSPC);
    if (*mode == 'w')
        file->size = 0;
    file->references++;
    *stream = (FILE){.file = file, .flags = flags, .position = flags & STREAM_READS ? 0 : file->size};
    return stream;
}

FILE *fopen(const char *name, const char *mode)
{
    FILE *stream = malloc(sizeof *stream);
    if (stream && attach(stream, name, mode))
        return stream;
    free(stream);
    return NULL;
}

FILE *freopen(const char *name, const char *mode, FILE *stream)
{
    /* Text and binary modes are the same, and no other change of mode is offered. */
    if (!name)
        return stream;
    /* printf and puts write to the console without looking at `stdout`. */
    if (stream == stdout)
        return refuse(EPERM);
    File *previous = stream->file;
    if (!attach(stream, name, mode)) {
        fclose(stream);
        return NULL;
    }
    release(previous);
    return stream;
}

int fclose(FILE *stream)
{
    release(stream->file);
    *stream = (FILE){0};
    if (stream != stdin && stream != stdout && stream != stderr)
        free(stream);
    return 0;
}

int remove(const char *name)
{
    File **link = find(name), *file = *link;
    if (!file) {
        errno = ENOENT;
        return -1;
    }
    *link = file->next;
    release(file);
    return 0;
}

int rename(const char *old_name, const char *new_name)
{
    File *file = *find(old_name), *replaced = *find(new_name);
    char *copy = file ? copy_name(new_name) : NULL;
    if (!copy) {
        errno = file ? ENOSPC : ENOENT;
        return -1;
    }
    if (replaced && replaced != file)
        remove(new_name);
    free(file->name);
    file->name = copy;
    return 0;
}

char *tmpnam(char *name)
{
    static char shared[L_tmpnam];
    static unsigned serial;
    if (!name)
        name = shared;
    strcpy(name, "tmp-aaa");
    for (int tries = 0; tries < TMP_MAX; tries++) {
        unsigned rest = serial++;
        for (char *letter = strchr(name, '-') + 1; *letter; letter++, rest >>= 4)
            *letter = 'a' + (rest & 15);
        if (!*find(name))
            return name;
    }
    return NULL;
}

FILE *tmpfile(void)
{
    char name[L_tmpnam];
    FILE *stream = tmpnam(name) ? fopen(name, "w+") : NULL;
    if (stream)
        remove(name);
    return stream;
}
