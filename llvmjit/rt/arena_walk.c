/* Finding cells in a sparse tree: the one at an index, or all that are active. */
#include "arena.h"
#include "atomics.h"

static char *locate(TiArena *arena, TiLevel *level, int64_t *index, bool activate, int32_t **length) {
    if (level == arena->levels) return (char *)arena;
    int64_t number = 0, position = 0;
    for (int64_t axis = 0; axis < level->rank; axis++) number = number * level->sizes[axis] + index[axis] % level->sizes[axis];
    bool is_chunk = level->span && level->kind == TI_DENSE;
    if (is_chunk) position = index[level->list_axis];
    for (int64_t axis = 0; axis < level->rank; axis++) index[axis] /= level->sizes[axis];

    char *parent = locate(arena, &arena->levels[level->parent], index, activate, length);
    if (!parent) return NULL;
    char *array = parent + level->offset, *cell = array + level->header + number * level->stride;
    if (level->kind == TI_POINTER) {
        int32_t block = activate ? ti_arena_claim(arena, level, cell, TI_ALONE) : TI_LOAD(*(int32_t *)cell);
        return block == TI_NO_BLOCK ? NULL : (char *)arena + level->pool + block * level->block_size;
    }
    if (level->kind == TI_LIST) *length = (int32_t *)array;
    if (activate && level->kind == TI_BITMASKED) TI_POKE(array[number], 1);
    if (activate && is_chunk) {
        for (int32_t old = TI_PEEK(**length); old <= position;) {
            if (__atomic_compare_exchange_n(*length, &old, (int32_t)position + 1, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) break;
        }
    }
    return cell;
}

char *ti_arena_locate(TiArena *arena, TiLevel *level, int64_t index[TI_MAX_AXES], bool activate) {
    int32_t *length = NULL;
    return locate(arena, level, index, activate, &length);
}

int32_t ti_arena_length(TiArena *arena, TiLevel *level, int64_t index[TI_MAX_AXES]) {
    int32_t *length = NULL;
    locate(arena, level, index, false, &length);
    return length ? TI_LOAD(*length) : 0;
}

/* The levels from one down to the level that is walked. */
typedef struct Path {
    TiLevel *level;
    const struct Path *rest;
} Path;

static int64_t next_active(const TiLevel *level, const char *array, int64_t from, int64_t cells) {
    if (level->kind == TI_BITMASKED) {
        while (from < cells && !TI_PEEK(array[from])) from++;
    } else if (level->kind == TI_POINTER) {
        const int32_t *links = (const int32_t *)array;
        while (from + 4 <= cells && !(TI_PEEK(links[from]) | TI_PEEK(links[from + 1]) | TI_PEEK(links[from + 2]) | TI_PEEK(links[from + 3]))) {
            from += 4;
        }
        while (from < cells && !TI_PEEK(links[from])) from++;
    }
    return from;
}

/* Moves the digits of a level's cell on by some cells, dividing only when it passes the end of a row. */
static void step(const TiLevel *level, int64_t *digits, int64_t cells) {
    for (int64_t axis = level->rank; cells && axis--;) {
        int64_t size = level->sizes[axis];
        digits[axis] += cells;
        cells = digits[axis] < size ? 0 : size == 1 ? digits[axis] : digits[axis] / size;
        digits[axis] -= cells * size;
    }
}

static bool walk_down(TiArena *arena, const Path *path, TiVisit *walk, char *parent) {
    if (!path) return walk->visit(walk, parent);
    TiLevel *level = path->level;
    char *array = parent + level->offset;
    int64_t entries = level->kind == TI_LIST ? TI_LOAD(*(int32_t *)array) : walk->entries;
    int64_t cells = level->span ? TI_MIN(level->cells, (entries + level->span - 1) / level->span) : level->cells;
    int64_t above[TI_MAX_AXES], digits[TI_MAX_AXES];
    for (int64_t axis = 0; axis < level->rank; axis++) above[axis] = walk->index[axis], digits[axis] = 0;
    int32_t block = walk->block;
    bool fill = walk->fill_lists && level->span, every = fill || (walk->unmasked && level->kind == TI_BITMASKED);
    for (int64_t k = 0, last = 0; (k = every ? k : next_active(level, array, k, cells)) < cells; last = k++) {
        step(level, digits, k - last);
        for (int64_t axis = 0; axis < level->rank; axis++) walk->index[axis] = above[axis] * level->sizes[axis] + digits[axis];
        char *cell = array + level->header + k * level->stride;
        walk->entries = entries - k * level->span, walk->block = block;
        if (level->kind == TI_POINTER) {
            walk->block = fill ? ti_arena_claim(arena, level, cell, walk->task) : TI_LOAD(*(int32_t *)cell);
            if (walk->block == TI_NO_BLOCK) return false;
            if (!walk->block) continue; /* another thread has just deactivated it */
            cell = (char *)arena + level->pool + walk->block * level->block_size;
        }
        if (!walk_down(arena, path->rest, walk, cell)) return false;
    }
    for (int64_t axis = 0; axis < level->rank; axis++) walk->index[axis] = above[axis];
    return true;
}

static bool walk_from(TiArena *arena, TiLevel *level, const Path *rest, TiVisit *walk) {
    if (level == arena->levels) return walk_down(arena, rest, walk, (char *)arena);
    return walk_from(arena, &arena->levels[level->parent], &(Path){level, rest}, walk);
}

bool ti_arena_visit(TiArena *arena, TiLevel *level, TiVisit *walk) { return walk_from(arena, level, NULL, walk); }

typedef struct {
    TiVisit walk;
    TiArena *arena;
    TiLevel *level;
} Clearing;

static bool clear_in(TiVisit *walk, char *cell) {
    Clearing *clearing = (Clearing *)walk;
    ti_arena_clear_array(clearing->arena, clearing->level, cell + clearing->level->offset, TI_ALONE);
    return true;
}

void ti_arena_clear(TiArena *arena, TiLevel *level) {
    Clearing clearing = {{.visit = clear_in}, arena, level};
    if (level == arena->levels) ti_arena_clear_cell(arena, level, (char *)arena, TI_ALONE);
    else ti_arena_visit(arena, &arena->levels[level->parent], &clearing.walk);
}
