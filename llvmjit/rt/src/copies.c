/* Private copies of scatter targets. Thread 0 adds to a target itself; each other thread adds to a copy of its
 * own, which is all zeros between tasks and takes memory only where it has been touched. */
#include "internal.h"

#include <string.h>
#include <sys/mman.h>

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
    if (copy->memory) munmap(copy->memory, mapped_size(copy->room));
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
            void *memory = mmap(NULL, mapped_size(room), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
            if (memory == MAP_FAILED) return false;
            *copy = (Copy){memory, room, 0};
        }
        worker->shift[k] = (int64_t)((uintptr_t)copy->memory - (uintptr_t)task->targets[k].base);
        worker->dirty[k] = task->targets[k].tracked ? marks_of(copy) : NULL;
    }
    threads[thread].open = task->target_count > 0;
    return true;
}

/* Where the copy holds zero the target is left bit for bit as it is, since it may be another field's. */
#define DEFINE_ADD(name, Scalar, Bits)                                                  \
    static void name(char *target, const char *copy, size_t bytes) {                    \
        typedef Scalar Sums __attribute__((vector_size(16)));                           \
        typedef Bits Mask __attribute__((vector_size(16)));                             \
        size_t at = 0;                                                                  \
        for (Sums old, part; at + 16 <= bytes; at += 16) {                              \
            memcpy(&old, target + at, 16), memcpy(&part, copy + at, 16);                \
            Mask keep = part == 0, sum = ((Mask)old & keep) | ((Mask)(old + part) & ~keep); \
            memcpy(target + at, &sum, 16);                                              \
        }                                                                               \
        for (Scalar old, part; at + sizeof old <= bytes; at += sizeof old) {            \
            memcpy(&old, target + at, sizeof old), memcpy(&part, copy + at, sizeof old); \
            old += part;                                                                \
            if (part != 0) memcpy(target + at, &old, sizeof old);                       \
        }                                                                               \
    }

DEFINE_ADD(add_i32, uint32_t, int32_t)
DEFINE_ADD(add_i64, uint64_t, int64_t)
DEFINE_ADD(add_f32, float, int32_t)
DEFINE_ADD(add_f64, double, int64_t)

static void (*const add[])(char *, const char *, size_t) = {
    [TI_SUM_I32] = add_i32, [TI_SUM_I64] = add_i64, [TI_SUM_F32] = add_f32, [TI_SUM_F64] = add_f64};

static size_t used_bytes(const TiTarget *target) { return (size_t)(target->used ? TI_PEEK(*target->used) : target->bytes); }

static void merge_blocks(const TiTarget *target, Copy *copy, size_t first, size_t last) {
    uint8_t *marks = marks_of(copy);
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
        add[target->type](target->base + at, copy->memory + at, bytes);
        memset(copy->memory + at, 0, bytes);
        merged += bytes;
    }
    __atomic_fetch_add(&copy->merged, merged, __ATOMIC_RELAXED);
}

typedef struct {
    const TiTask *task;
    int threads;
    size_t parts, next_part;
    size_t bytes[TI_MAX_TARGETS];
} Merge;

/* A part is the same slice of every target, so that one thread handles the targets that share their bytes. */
static void merge_parts(void *argument, int self, TiWorker *worker) {
    (void)self, (void)worker;
    Merge *merge = argument;
    for (size_t part; (part = __atomic_fetch_add(&merge->next_part, 1, __ATOMIC_RELAXED)) < merge->parts;) {
        for (int64_t k = 0; k < merge->task->target_count; k++) {
            const TiTarget *target = &merge->task->targets[k];
            size_t eights = merge->bytes[k] / (8 * BLOCK) + 1;
            for (int thread = 1; thread < merge->threads; thread++) {
                if (!threads[thread].open) continue;
                merge_blocks(target, &threads[thread].copies[k], eights * part / merge->parts * 8,
                             eights * (part + 1) / merge->parts * 8);
            }
        }
    }
}

void ti_copies_merge(TiRun *run, int count, const TiTask *task) {
    int64_t bytes = 0;
    for (int thread = 1; thread < count; thread++) {
        for (int64_t k = 0; threads[thread].open && k < task->target_count; k++) bytes += (int64_t)used_bytes(&task->targets[k]);
    }
    int helpful = (int)TI_MIN(count, 1 + bytes / (64 << 10));
    Merge merge = {task, count, (size_t)helpful * PARTS_PER_THREAD, 0, {0}};
    for (int64_t k = 0; k < task->target_count; k++) merge.bytes[k] = used_bytes(&task->targets[k]);
    ti_pool_run(run, helpful, merge_parts, &merge);
    for (int thread = 1; thread < count; thread++) threads[thread].open = false;
}
