/* Reads and calls closures as the manual says that C may. */
#include <isacc/closures.h>
#include <stdint.h>
#include <stdio.h>

typedef struct { closure_int tag, first, second; } Shape;

int negative(void) { return -2; }
_Bool is_odd(closure_int number) { return number & 1; }

const char *shout(const char *text)
{
    static char loud[16];
    for (int index = 0; (loud[index] = text[index] & ~32); index++) {}
    return loud;
}

void inspect(void *closure)
{
    closure_int *words = closure;
    closure_int (*code)(closure_int *, closure_int) = (void *)(intptr_t)words[0];
    printf("captives %d %d\n", (int)words[1], (int)words[2]);
    printf("itself %d, on the heap %d\n", (void *)(intptr_t)words[3] == closure, heap_start >= (char *)(words + 4));
    printf("called %d\n", (int)code(words + 1, 5));
}

Shape turn(closure_int *closure)
{
    return ((Shape (*)(closure_int *, Shape))(intptr_t)closure[0])(closure + 1, (Shape){1, 4, 5});
}

static closure_int *kept;

void keep(closure_int *closure)
{
    closure_retain(kept = closure);
}

void use_kept(void)
{
    struct closure_string *suffix = (void *)(intptr_t)kept[1], *(*code)(closure_int *, void *) = (void *)(intptr_t)kept[0];
    closure_retain(suffix);
    struct closure_string *result = code(kept + 1, suffix);
    printf("%s %d", result->characters, (int)result->length);
    closure_release(result);
    closure_release(kept);
}
