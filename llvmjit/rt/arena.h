/* The memory of a tree with sparse nodes. It starts with a table that core/layout makes, and holds no addresses: a
 * pointer cell is the number of a block in its level's pool. So whatever races a program has, it stays inside. */
#ifndef TI_ARENA_H
#define TI_ARENA_H

#include <stdbool.h>
#include <stdint.h>

enum { TI_MAX_AXES = 12, TI_MARGIN = 1024, TI_POOL_OVERHANG = 3 }; /* as in core/layout */

typedef enum { TI_DENSE, TI_POINTER, TI_BITMASKED, TI_LIST } TiLevelKind;

/* See layout.Level and layout.Pool. Levels refer to each other by number, and the root, 0, also means none. */
typedef struct {
    int64_t kind, parent;
    int64_t first_child, next_sibling; /* only among the levels that hold a sparse one */
    int64_t holds_sparse;
    int64_t offset, header, stride, cells;
    int64_t span, capacity, list_axis; /* in a list; span is the entries that each cell stands for */
    int64_t rank;
    int64_t pool, block_size, blocks, free_list;

    int64_t used_bytes; /* of the pool, from its start to the end of the last block that was ever handed out */
    /* The free list holds the free blocks and then the retired ones, which a running task may still be writing. */
    int64_t free, retired, retired_by;

    int64_t sizes[TI_MAX_AXES];
} TiLevel;

typedef struct {
    int64_t level_count;
    int64_t limit, taken; /* bytes of blocks */
    int64_t padding[5];
    TiLevel levels[];
} TiArena;

/* Which run of a parallel loop is asking, or TI_ALONE if no other thread is at work. */
typedef int64_t TiTaskNumber;
enum { TI_ALONE = 0 };

enum { TI_NO_BLOCK = -1, TI_LIST_FULL = -2 };

/* Commits what is read of each pool while it is empty, and returns false if memory has run out. The table and the
 * root's cell must be committed already. Pools commit the rest as they grow. */
bool ti_arena_open(TiArena *arena);

/* Makes the pointer or flag at `gate` active. Returns its new value, or TI_NO_BLOCK if memory has run out. */
int32_t ti_arena_claim(TiArena *arena, TiLevel *level, char *gate, TiTaskNumber task);

/* Clears a pointer or a flag, or empties the list whose length is at `gate`. */
void ti_arena_deactivate(TiArena *arena, TiLevel *level, char *gate, TiTaskNumber task);

/* Lengthens a list by one, and returns its old length, TI_NO_BLOCK or TI_LIST_FULL. */
int32_t ti_arena_append(TiArena *arena, TiLevel *level, char *gate, TiTaskNumber task);

/* These deactivate every cell below one cell, in and below one array of a level, and at and below a whole level. */
void ti_arena_clear_cell(TiArena *arena, const TiLevel *level, char *cell, TiTaskNumber task);
void ti_arena_clear_array(TiArena *arena, TiLevel *level, char *array, TiTaskNumber task);
void ti_arena_clear(TiArena *arena, TiLevel *level);

/* Returns the cell at an index, which is in range and is used up. Null if activating it takes too much memory. */
char *ti_arena_locate(TiArena *arena, TiLevel *level, int64_t index[TI_MAX_AXES], bool activate);
/* The length of the list that holds the cell at an index, which is at the last level of that list. */
int32_t ti_arena_length(TiArena *arena, TiLevel *level, int64_t index[TI_MAX_AXES]);

/* A walk over the active cells of one level, in memory order. */
typedef struct TiVisit {
    /* Returns false to end the walk. */
    bool (*visit)(struct TiVisit *walk, char *cell);
    bool fill_lists; /* give memory to the entries of a list that were skipped over, and visit them too */
    bool unmasked;   /* visit the inactive cells of bitmasked levels too, which keep their contents */
    TiTaskNumber task;

    int64_t index[TI_MAX_AXES]; /* of the cell */
    int32_t block;              /* that holds it */
    int64_t entries;            /* in a list: how many there are from the cell's first on */
} TiVisit;

/* Returns false if the walk was ended, or memory ran out. */
bool ti_arena_visit(TiArena *arena, TiLevel *level, TiVisit *walk);

#endif
