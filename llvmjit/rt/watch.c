#include "watch.h"

#include <stdlib.h>

typedef struct {
    int32_t iteration; /* counted from 1, so that 0 is none */
    int32_t access;
} Visit;

/* Iterations come in order, so the first visit of each kind tells whether another iteration has been here. */
typedef struct {
    int64_t cell;
    int32_t space;
    Visit first, first_store;
} Touched;

/* A hash table with linear probing, at most half full. */
struct TiTouches {
    int32_t loop;
    size_t count, room;
    Touched entries[];
};

enum { LEAST_ROOM = 1024, NEIGHBOURS = 8 };

static Touched *find(struct TiTouches *table, int32_t space, int64_t cell) {
    /* Neighbouring cells stay together, for the cache. */
    uint64_t hash = ((uint64_t)cell / NEIGHBOURS + ((uint64_t)space << 40)) * 0x9e3779b97f4a7c15;
    for (size_t at = (size_t)(hash >> 28) * NEIGHBOURS + (uint64_t)cell % NEIGHBOURS;; at++) {
        Touched *entry = &table->entries[at & (table->room - 1)];
        if (!entry->first.iteration || (entry->cell == cell && entry->space == space)) return entry;
    }
}

static bool make_room(TiRun *run, int32_t loop) {
    struct TiTouches *old = run->touches;
    size_t room = old ? 2 * old->room : LEAST_ROOM, bytes = sizeof *old + room * sizeof(Touched);
    struct TiTouches *table = bytes < (size_t)ti_memory_limit() / 3 ? calloc(1, bytes) : NULL;
    if (!table) return false;
    table->loop = loop, table->room = room, table->count = old ? old->count : 0;
    for (size_t k = 0; old && k < old->room; k++) {
        if (old->entries[k].first.iteration) *find(table, old->entries[k].space, old->entries[k].cell) = old->entries[k];
    }
    free(old);
    run->touches = table;
    return true;
}

int32_t ti_touch(TiWorker *worker, int32_t loop, int32_t space, int64_t cell, int32_t iteration, int32_t access,
                 int32_t stores, int64_t rival[2]) {
    TiRun *run = worker->run;
    if (run->touches && run->touches->loop != loop) ti_touches_free(run);
    if ((!run->touches || 2 * run->touches->count >= run->touches->room) && !make_room(run, loop)) {
        ti_stop(run, TI_NO_MEMORY);
        return 1;
    }
    Touched *entry = find(run->touches, space, cell);
    Visit visit = {iteration + 1, access};
    if (!entry->first.iteration) {
        *entry = (Touched){.cell = cell, .space = space, .first = visit};
        run->touches->count++;
    }
    if (stores && !entry->first_store.iteration) entry->first_store = visit;
    Visit other = stores ? entry->first : entry->first_store;
    rival[0] = other.iteration == visit.iteration ? -1 : other.iteration - 1;
    rival[1] = other.access;
    return 0;
}

void ti_touches_free(TiRun *run) {
    free(run->touches);
    run->touches = NULL;
}

int32_t ti_lap(TiWorker *worker, int32_t report) {
    uint64_t values[] = {ti_nanoseconds() - worker->run->launch->printing, (uint64_t)worker->run->threads_used};
    worker->run->threads_used = 1;
    return ti_print(worker, report, 2, values);
}
