/* Handing out and taking back the blocks of a sparse tree. */
#include "arena.h"

#include <string.h>

#include "atomics.h"

enum { GIVE_BACK_FROM = 256 << 10 };

/* One lock guards the free lists of all trees, so that fork can wait for it. It is held for a few instructions. */
static _Alignas(TI_CACHE_LINE) TiLock locked;

static void lock(void) { ti_lock(&locked); }

static void unlock(void) { ti_unlock(&locked); }

__attribute__((constructor)) static void set_up(void) { ti_on_fork(lock, unlock, unlock); }

static char *block_at(TiArena *arena, const TiLevel *level, int32_t block) {
    return (char *)arena + level->pool + block * level->block_size;
}

static int32_t *free_list(TiArena *arena, const TiLevel *level) { return (int32_t *)((char *)arena + level->free_list); }

static void free_the_retired(TiLevel *level) {
    level->free += level->retired;
    level->retired = 0;
}

/* A big block gives its pages back instead, so that it again costs only what is touched. */
static void zero(char *block, size_t bytes) {
    if (bytes >= GIVE_BACK_FROM) {
        size_t page = ti_page_bytes(), head = -(uintptr_t)block % page, pages = (bytes - head) / page * page;
        if (ti_memory_discard(block + head, pages)) {
            memset(block, 0, head);
            block += head + pages, bytes -= head + pages;
        }
    }
    memset(block, 0, bytes);
}

/* A pool is committed a whole step ahead, for the loads and the merges of private copies that overhang its last block. */
enum { COMMIT_STEP = 64 << 10 };

/* How much of a pool is committed while it has so many blocks, and likewise of its free list. */
static int64_t pool_reach(const TiLevel *level, int64_t blocks) {
    int64_t steps = (blocks + TI_POOL_OVERHANG) * level->block_size / COMMIT_STEP + 2;
    return TI_MIN(steps * COMMIT_STEP, (level->blocks + TI_POOL_OVERHANG) * level->block_size + TI_MARGIN);
}

static int64_t list_reach(const TiLevel *level, int64_t blocks) {
    return TI_MIN((blocks * (int64_t)sizeof(int32_t) / COMMIT_STEP + 1) * COMMIT_STEP, level->blocks * (int64_t)sizeof(int32_t));
}

static bool commit(TiArena *arena, int64_t start, int64_t from, int64_t to) {
    return from == to || ti_memory_commit((char *)arena + start + from, (size_t)(to - from));
}

static bool commit_one_more(TiArena *arena, const TiLevel *level, int64_t blocks) {
    return commit(arena, level->pool, pool_reach(level, blocks), pool_reach(level, blocks + 1)) &&
           commit(arena, level->free_list, list_reach(level, blocks), list_reach(level, blocks + 1));
}

bool ti_arena_open(TiArena *arena) {
    for (const TiLevel *level = arena->levels; level < arena->levels + arena->level_count; level++) {
        if (level->kind != TI_POINTER) continue;
        if (!commit(arena, level->pool, -TI_POOL_OVERHANG * level->block_size - TI_MARGIN, pool_reach(level, 1)) ||
            !commit(arena, level->free_list, 0, list_reach(level, 1)))
            return false;
    }
    return true;
}

/* Returns a block of zeros, or TI_NO_BLOCK. */
static int32_t take(TiArena *arena, TiLevel *level, TiTaskNumber task) {
    int32_t *list = free_list(arena, level), block = TI_NO_BLOCK;
    lock();
    int64_t next = TI_MAX(1, level->used_bytes / level->block_size);
    bool can_grow = next < level->blocks && arena->taken + level->block_size <= arena->limit;
    if (level->retired_by != task || (!level->free && !can_grow)) free_the_retired(level);
    bool reused = level->free > 0;
    if (reused) {
        block = list[--level->free];
        list[level->free] = list[level->free + level->retired];
    } else if (can_grow && commit_one_more(arena, level, next)) {
        block = (int32_t)next;
        TI_POKE(level->used_bytes, (next + 1) * level->block_size);
        arena->taken += level->block_size;
    }
    unlock();
    if (reused) {
        /* A thread that raced with its deactivation may have hung more blocks from it. */
        ti_arena_clear_cell(arena, level, block_at(arena, level, block), task);
        zero(block_at(arena, level, block), (size_t)level->block_size);
    }
    return block;
}

static void give_back(TiArena *arena, TiLevel *level, int32_t block, TiTaskNumber task) {
    lock();
    if (level->retired_by != task) free_the_retired(level);
    level->retired_by = task;
    /* Only a program that uses a block while deactivating it could fill the list. */
    bool has_room = (level->free + level->retired) * level->block_size < level->used_bytes;
    if (has_room) free_list(arena, level)[level->free + level->retired++] = block;
    if (task == TI_ALONE) free_the_retired(level);
    unlock();
}

int32_t ti_arena_claim(TiArena *arena, TiLevel *level, char *gate, TiTaskNumber task) {
    if (level->kind == TI_BITMASKED) {
        TI_POKE(*gate, 1);
        return 1;
    }
    int32_t *link = (int32_t *)gate, seen = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (seen) return seen;
    int32_t block = take(arena, level, task);
    if (block == TI_NO_BLOCK) return (seen = __atomic_load_n(link, __ATOMIC_ACQUIRE)) ? seen : TI_NO_BLOCK;
    if (__atomic_compare_exchange_n(link, &seen, block, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return block;
    give_back(arena, level, block, task);
    return seen;
}

void ti_arena_clear_cell(TiArena *arena, const TiLevel *level, char *cell, TiTaskNumber task) {
    for (int64_t child = level->first_child; child; child = arena->levels[child].next_sibling) {
        ti_arena_clear_array(arena, &arena->levels[child], cell + arena->levels[child].offset, task);
    }
}

static void clear_link(TiArena *arena, TiLevel *level, int32_t *link, TiTaskNumber task) {
    int32_t block = TI_PEEK(*link) ? __atomic_exchange_n(link, 0, __ATOMIC_ACQ_REL) : 0;
    if (!block) return;
    ti_arena_clear_cell(arena, level, block_at(arena, level, block), task);
    give_back(arena, level, block, task);
}

/* Nothing that is zero already is written, since its page may never have been touched. */
void ti_arena_clear_array(TiArena *arena, TiLevel *level, char *array, TiTaskNumber task) {
    if (level->kind == TI_POINTER) {
        /* Backwards, so that the next activations get the blocks in their old order. */
        for (int64_t k = level->cells; k--;) clear_link(arena, level, (int32_t *)array + k, task);
        return;
    }
    if (level->kind == TI_LIST && TI_PEEK(*(int32_t *)array)) TI_POKE(*(int32_t *)array, 0);
    for (int64_t k = 0; level->kind == TI_BITMASKED && k < level->cells; k++) {
        if (TI_PEEK(array[k])) TI_POKE(array[k], 0);
    }
    for (int64_t k = 0; level->first_child && k < level->cells; k++) {
        ti_arena_clear_cell(arena, level, array + level->header + k * level->stride, task);
    }
}

void ti_arena_deactivate(TiArena *arena, TiLevel *level, char *gate, TiTaskNumber task) {
    if (level->kind == TI_POINTER) clear_link(arena, level, (int32_t *)gate, task);
    else if (level->kind == TI_LIST) ti_arena_clear_array(arena, level, gate, task);
    else TI_POKE(*gate, 0);
}

/* The entry gets its memory before the list grows, so a failure leaves the list as it was. */
int32_t ti_arena_append(TiArena *arena, TiLevel *list, char *gate, TiTaskNumber task) {
    int32_t *length = (int32_t *)gate, old = TI_PEEK(*length);
    do {
        if (old >= list->capacity) return TI_LIST_FULL;
        char *array = gate + list->header;
        int64_t rest = old;
        for (TiLevel *level = list + 1; level->kind == TI_POINTER; level++) {
            int64_t position = rest >> __builtin_ctzll((uint64_t)level->span);
            int32_t block = ti_arena_claim(arena, level, array + position * level->stride, task);
            if (block == TI_NO_BLOCK) return TI_NO_BLOCK;
            array = block_at(arena, level, block), rest &= level->span - 1;
        }
    } while (!__atomic_compare_exchange_n(length, &old, old + 1, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
    return old;
}
