/* Atomic accesses, and a lock made of them. */
#ifndef TI_ATOMICS_H
#define TI_ATOMICS_H

#include "../system/processor.h"

#define TI_LOAD(x) __atomic_load_n(&(x), __ATOMIC_SEQ_CST)
#define TI_STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_SEQ_CST)
#define TI_PEEK(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define TI_POKE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define TI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TI_MAX(a, b) ((a) > (b) ? (a) : (b))

/* For work of a few instructions. Zero is unlocked. */
typedef int32_t TiLock;

static inline void ti_lock(TiLock *lock) {
    enum { SPINS_BEFORE_YIELD = 256 };
    for (int spins = 0; TI_PEEK(*lock) || __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE);) {
        if (spins < SPINS_BEFORE_YIELD) spins++, ti_pause();
        else ti_thread_yield();
    }
}

static inline void ti_unlock(TiLock *lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }

#endif
