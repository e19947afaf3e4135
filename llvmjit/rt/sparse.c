#include "sparse.h"

#include <stdlib.h>

static TiTaskNumber task_of(const TiWorker *worker) { return worker->alone ? TI_ALONE : worker->run->task_number; }

int32_t ti_claim(TiWorker *worker, TiArena *arena, int64_t level, char *gates, int64_t scale, uint64_t lanes,
                 const int64_t *indices, int32_t *values) {
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctzll(lanes);
        values[lane] = ti_arena_claim(arena, &arena->levels[level], gates + indices[lane] * scale, task_of(worker));
        if (values[lane] == TI_NO_BLOCK) return 1;
    }
    return 0;
}

int32_t ti_append(TiWorker *worker, TiArena *arena, int64_t level, int64_t gate) {
    return ti_arena_append(arena, &arena->levels[level], (char *)arena + gate, task_of(worker));
}

int32_t ti_deactivate(TiWorker *worker, TiArena *arena, int64_t level, int64_t gate) {
    ti_arena_deactivate(arena, &arena->levels[level], (char *)arena + gate, task_of(worker));
    return 0;
}

/* The memory of one loop's roster on one thread. It lasts until the launch ends, however the loop is left. */
typedef struct TiRoster {
    struct TiRoster *next;
    const TiWorker *owner;
    int64_t loop;
    int32_t *words;
    size_t room;
} TiRoster;

static TiRoster *roster_for(TiWorker *worker, int64_t loop) {
    TiRoster *roster = TI_LOAD(worker->run->rosters);
    while (roster && (roster->owner != worker || roster->loop != loop)) roster = roster->next;
    if (roster || !(roster = malloc(sizeof *roster))) return roster;
    *roster = (TiRoster){TI_LOAD(worker->run->rosters), worker, loop, NULL, 0};
    while (!__atomic_compare_exchange_n(&worker->run->rosters, &roster->next, roster, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {}
    return roster;
}

void ti_rosters_free(TiRun *run) {
    for (TiRoster *roster; (roster = run->rosters); free(roster)) {
        run->rosters = roster->next;
        free(roster->words);
    }
}

typedef struct {
    TiVisit walk;
    const TiLevel *level;
    TiRoster *roster;
    int64_t rows, piece, count;
} Enrolment;

static bool enrol(TiVisit *walk, char *cell) {
    (void)cell;
    Enrolment *e = (Enrolment *)walk;
    TiRoster *roster = e->roster;
    size_t width = TI_ROSTER_INDEX + (size_t)e->level->rank;
    int64_t rows = e->level->span ? TI_MIN(e->rows, walk->entries) : e->rows;
    for (int64_t begin = 0; begin < rows; begin += e->piece, e->count++) {
        /* There is always room left for a vector load to overhang. */
        if (((size_t)e->count + 1) * width + TI_ROSTER_SLACK > roster->room) {
            size_t room = 2 * roster->room + 4 * TI_ROSTER_SLACK;
            int32_t *words = e->count < INT32_MAX / 2 ? realloc(roster->words, room * sizeof *words) : NULL;
            if (!words) return false;
            roster->words = words, roster->room = room;
        }
        int32_t *entry = roster->words + (size_t)e->count * width;
        entry[TI_ROSTER_BLOCK] = walk->block;
        entry[TI_ROSTER_BEGIN] = (int32_t)begin;
        entry[TI_ROSTER_END] = (int32_t)TI_MIN(rows, begin + e->piece);
        for (int64_t axis = 0; axis < e->level->rank; axis++) entry[TI_ROSTER_INDEX + axis] = (int32_t)walk->index[axis];
    }
    return true;
}

int32_t ti_list_cells(TiWorker *worker, TiArena *arena, int64_t level, int64_t loop, int64_t rows, int64_t piece,
                      int64_t results[2]) {
    Enrolment e = {{enrol, .fill_lists = true, .task = task_of(worker)}, &arena->levels[level], roster_for(worker, loop), rows, piece, 0};
    if (!e.roster || !ti_arena_visit(arena, &arena->levels[level], &e.walk)) return 1;
    results[0] = ((intptr_t)e.roster->words - (intptr_t)arena) / (intptr_t)sizeof(int32_t);
    results[1] = e.count;
    return 0;
}
