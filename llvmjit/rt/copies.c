#include "copies.h"

#include <string.h>

#include "drain.h"

enum { BLOCK = 1 << TI_BLOCK_SHIFT, PARTS_PER_THREAD = 4 };
#define MOST_RESIDENT_BYTES ((size_t)64 << 20)

typedef struct {
    char *memory; /* the copy, then its dirty marks */
    size_t room;
    size_t merged; /* bytes, since its pages were last given back */
} Copy;

static struct {
    _Alignas(TI_CACHE_LINE) Copy copies[TI_MAX_TARGETS];
    bool open;
} threads[TI_MAX_THREADS];

/* The code marks a block and the next with one store, and marks are scanned eight at a time. */
static size_t mapped_size(size_t room) { return room + room / BLOCK + 16; }

static uint8_t *marks_of(const Copy *copy) { return (uint8_t *)copy->memory + copy->room; }

static void unmap(Copy *copy) {
    if (copy->memory) ti_memory_release(copy->memory, mapped_size(copy->room));
    *copy = (Copy){0};
}

void ti_copies_free(int thread) {
    for (int k = 0; k < TI_MAX_TARGETS; k++) unmap(&threads[thread].copies[k]);
}

void ti_copies_forget(void) {
    for (int thread = 0; thread < TI_MAX_THREADS; thread++) {
        /* The parent may have been halfway through a task. */
        if (threads[thread].copies[0].memory) ti_copies_free(thread);
        if (threads[thread].open) threads[thread].open = false;
    }
}

bool ti_copies_open(int thread, const TiTask *task, TiWorker *worker) {
    for (int64_t k = 0; k < task->target_count; k++) {
        Copy *copy = &threads[thread].copies[k];
        size_t room = ((size_t)task->targets[k].bytes + 8 * BLOCK) / (8 * BLOCK) * (8 * BLOCK);
        /* A target of which each launch touches another part would otherwise end up wholly in memory. */
        if (copy->room < room || (copy->room > MOST_RESIDENT_BYTES && copy->merged > MOST_RESIDENT_BYTES)) {
            unmap(copy);
            *copy = (Copy){ti_memory_reserve(mapped_size(room)), room, 0};
            if (!copy->memory || !ti_memory_commit(copy->memory, mapped_size(room))) {
                unmap(copy);
                return false;
            }
        }
        worker->shift[k] = (int64_t)((uintptr_t)copy->memory - (uintptr_t)task->targets[k].base);
        worker->dirty[k] = task->targets[k].tracked ? marks_of(copy) : NULL;
    }
    threads[thread].open = task->target_count > 0;
    return true;
}

static size_t used_bytes(const TiTarget *target) { return (size_t)(target->used ? TI_PEEK(*target->used) : target->bytes); }

static void merge_blocks(const TiTarget *target, Copy *copy, size_t first, size_t last) {
    uint8_t *marks = marks_of(copy);
    TiDrain drain = ti_drain_for((TiSumType)target->type);
    size_t merged = 0;
    for (size_t block = first; block < last; block++) {
        if (target->tracked) {
            uint64_t eight = 1;
            if (block % 8 == 0) memcpy(&eight, marks + block, 8);
            if (!eight) block += 7;
            if (!eight || !marks[block]) continue;
            marks[block] = 0;
        }
        size_t at = block * BLOCK;
        if (at >= (size_t)target->bytes) continue;
        size_t bytes = TI_MIN(BLOCK, (size_t)target->bytes - at);
        drain(target->base + at, copy->memory + at, bytes);
        merged += bytes;
    }
    __atomic_fetch_add(&copy->merged, merged, __ATOMIC_RELAXED);
}

/* A part is the same slice of every target, so that one thread handles the targets that share their bytes. */
void ti_merge_parts(void *argument, int thread, TiWorker *worker) {
    (void)thread, (void)worker;
    TiMerge *merge = argument;
    for (size_t part; (part = __atomic_fetch_add(&merge->next_part, 1, __ATOMIC_RELAXED)) < merge->parts;) {
        for (int64_t k = 0; k < merge->task->target_count; k++) {
            size_t eights = merge->bytes[k] / (8 * BLOCK) + 1;
            for (int owner = 0; owner < merge->owner_count; owner++) {
                merge_blocks(&merge->task->targets[k], &threads[merge->owners[owner]].copies[k],
                             eights * part / merge->parts * 8, eights * (part + 1) / merge->parts * 8);
            }
        }
    }
}

int ti_merge_plan(TiMerge *merge, const TiTask *task, int thread_count) {
    merge->task = task, merge->owner_count = 0, merge->next_part = 0;
    for (int thread = 1; thread < thread_count; thread++) {
        if (threads[thread].open) merge->owners[merge->owner_count++] = (uint8_t)thread;
        threads[thread].open = false;
    }
    size_t bytes = 0;
    for (int64_t k = 0; k < task->target_count; k++) bytes += merge->bytes[k] = used_bytes(&task->targets[k]);
    size_t helpful = TI_MIN((size_t)thread_count, 1 + bytes * (size_t)merge->owner_count / (64 << 10));
    merge->parts = helpful * PARTS_PER_THREAD;
    return (int)helpful;
}
