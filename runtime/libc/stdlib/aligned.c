/* POSIX's name for an aligned allocation. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <stdlib.h>

int posix_memalign(void **place, size_t alignment, size_t request)
{
    if (alignment < sizeof *place)
        return EINVAL;
    void *memory = aligned_alloc(alignment, request);
    if (!memory)
        return errno;
    *place = memory;
    return 0;
}
