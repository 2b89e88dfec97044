/*
 * qsort and bsearch. Quicksort recurses into the smaller part only, so the stack stays shallow, and gives way to
 * heapsort if its pivots keep failing, so no input takes quadratic time. Lengths are in address units, not elements,
 * which spares multiplications.
 */
#include <isacc/exact.h>
#include <stdlib.h>

typedef int Compare(const void *, const void *);

typedef struct {
    Compare *compare;
    size_t size;
    int by_words;
} Order;

enum { SHORT_RUN = 8 };

static void swap(const Order *order, char *a, char *b)
{
    char *end = a + order->size;
    for (; order->by_words && a != end; a += sizeof(Word), b += sizeof(Word)) {
        Word kept = *(Word *)a;
        *(Word *)a = *(Word *)b;
        *(Word *)b = kept;
    }
    for (; a != end; a++, b++) {
        char kept = *a;
        *a = *b;
        *b = kept;
    }
}

/* Swaps two elements if they are out of order, and returns whether it did. */
static int arrange(const Order *order, char *first, char *second)
{
    if (order->compare(first, second) <= 0)
        return 0;
    swap(order, first, second);
    return 1;
}

static void insertion_sort(const Order *order, char *start, char *end)
{
    for (char *next = start; next != end; next += order->size) {
        for (char *place = next; place != start && arrange(order, place - order->size, place);)
            place -= order->size;
    }
}

static void sift_down(const Order *order, char *start, size_t parent, size_t length)
{
    while (length - parent > parent + order->size) {
        size_t child = parent + parent + order->size;
        if (child + order->size < length && order->compare(start + child, start + child + order->size) < 0)
            child += order->size;
        if (!arrange(order, start + child, start + parent))
            return;
        parent = child;
    }
}

static void heap_sort(const Order *order, char *start, size_t length)
{
    for (size_t parent = length; parent;)
        sift_down(order, start, parent -= order->size, length);
    while (length -= order->size) {
        swap(order, start, start + length);
        sift_down(order, start, 0, length);
    }
}

/* Returns where the pivot ends up. Both scans stop at equal elements, which splits runs of them evenly. */
static char *partition(const Order *order, char *start, char *middle, char *end)
{
    char *low = start, *high = end - order->size;
    arrange(order, middle, start);
    if (arrange(order, start, high))
        arrange(order, middle, start);
    for (;;) {
        do
            low += order->size;
        while (low < high && order->compare(low, start) < 0);
        do
            high -= order->size;
        while (high != start && order->compare(high, start) > 0);
        if (low >= high)
            break;
        swap(order, low, high);
    }
    swap(order, start, high);
    return high;
}

static void sort(const Order *order, char *start, char *end, int depth)
{
    for (size_t count; (count = (size_t)(end - start) / order->size) > SHORT_RUN;) {
        if (!depth--) {
            heap_sort(order, start, end - start);
            return;
        }
        char *pivot = partition(order, start, start + count / 2 * order->size, end);
        if ((size_t)(pivot - start) < (size_t)(end - pivot)) {
            sort(order, start, pivot, depth);
            start = pivot + order->size;
        } else {
            sort(order, pivot + order->size, end, depth);
            end = pivot;
        }
    }
    insertion_sort(order, start, end);
}

void qsort(void *base, size_t count, size_t size, Compare *compare)
{
    Order order = {compare, size, size % sizeof(Word) == 0 && (size_t)base % _Alignof(Word) == 0};
    int depth = 0;
    for (size_t left = count; left; left /= 2)
        depth += 2;
    if (size)
        sort(&order, base, (char *)base + count * size, depth);
}

void *bsearch(const void *key, const void *base, size_t count, size_t size, Compare *compare)
{
    const char *start = base;
    while (count) {
        const char *middle = start + count / 2 * size;
        int order = compare(key, middle);
        if (!order)
            return (void *)middle;
        if (order > 0) {
            start = middle + size;
            count--;
        }
        count /= 2;
    }
    return NULL;
}
