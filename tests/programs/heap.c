/* A tree and a growing array on the heap, and reuse of what is freed. */
#include <stdio.h>
#include <stdlib.h>

typedef struct Node {
    struct Node *below[2];
    int key;
} Node;

static int *keys, count;

static void drain(Node *node)
{
    if (!node)
        return;
    drain(node->below[0]);
    keys = realloc(keys, (count + 1) * sizeof *keys);
    keys[count++] = node->key;
    drain(node->below[1]);
    free(node);
}

int main(void)
{
    Node *root = NULL;
    for (int index = 0; index < 24; index++) {
        int key = index * 37 % 101;
        Node **link = &root;
        while (*link)
            link = &(*link)->below[key > (*link)->key];
        *link = calloc(1, sizeof **link);
        (*link)->key = key;
    }
    drain(root);
    for (int index = 0; index < count; index++)
        printf("%d,", keys[index]);
    free(keys);

    /* Each round needs the two blocks of the round before to have merged. */
    int failures = 0;
    for (int round = 0; round < 200; round++) {
        char *volatile first = malloc(500 + round), *volatile second = malloc(500);
        failures += !first || !second;
        free(first);
        free(second);
    }
    volatile size_t everything = -1;
    void *volatile too_much = malloc(everything);
    printf("\n%d %d\n", failures, !too_much);
    return 0;
}
