#include "growing.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_BYTES = 4096 };
/* Generated code indexes with 32 bits. */
#define MOST_BYTES ((int64_t)1 << 31)

static int64_t bytes_in_use;

/* The system promises more memory than it has, and kills the process that takes it at its word. */
static bool claim(int64_t bytes) {
    int64_t total = __atomic_add_fetch(&bytes_in_use, bytes, __ATOMIC_RELAXED);
    return total < ti_memory_limit() / 2;
}

/* The entries start on a cache line, so that no vector of them straddles two. */
static size_t to_cache_line(const void *memory) { return -(uintptr_t)memory % TI_CACHE_LINE; }

static bool make_room(TiWorker *worker, int64_t number, int64_t bytes) {
    if (number >= worker->array_count) {
        int64_t count = 2 * number + 8;
        TiExtent *arrays = realloc(worker->arrays, (size_t)count * sizeof *arrays);
        if (!arrays) return false;
        memset(arrays + worker->array_count, 0, (size_t)(count - worker->array_count) * sizeof *arrays);
        worker->arrays = arrays;
        worker->array_count = count;
    }
    TiExtent *array = &worker->arrays[number];
    if (bytes <= array->bytes) return true;
    int64_t room = TI_MIN(MOST_BYTES, TI_MAX(LEAST_BYTES, 2 * bytes)), more = room - array->bytes;
    size_t skipped = to_cache_line(array->memory);
    char *memory = claim(more) && bytes <= room ? realloc(array->memory, (size_t)room + TI_CACHE_LINE) : NULL;
    if (memory) {
        if (to_cache_line(memory) != skipped) memmove(memory + to_cache_line(memory), memory + skipped, (size_t)array->bytes);
        *array = (TiExtent){memory, room};
    } else {
        claim(-more);
    }
    return memory != NULL;
}

int32_t ti_grow(TiWorker *worker, int64_t number, int64_t bytes, TiExtent *extent) {
    if (!make_room(worker, number, bytes)) {
        ti_stop(worker->run, TI_NO_MEMORY);
        return 1;
    }
    *extent = worker->arrays[number];
    extent->memory = (char *)extent->memory + to_cache_line(extent->memory);
    return 0;
}

void ti_free_arrays(TiWorker *worker) {
    for (int64_t k = 0; k < worker->array_count; k++) {
        claim(-worker->arrays[k].bytes);
        free(worker->arrays[k].memory);
    }
    free(worker->arrays);
    worker->arrays = NULL;
    worker->array_count = 0;
}
