/* How much memory the runtime may count on. */
#include "atomics.h"
#include "runtime.h"

static int64_t limit;

void ti_set_memory_limit(int64_t bytes) { TI_POKE(limit, bytes); }

int64_t ti_memory_limit(void) {
    int64_t unset = 0;
    if (!TI_PEEK(limit)) __atomic_compare_exchange_n(&limit, &unset, ti_machine_bytes(), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return TI_PEEK(limit);
}
