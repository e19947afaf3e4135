/* A program of the runtime and libc alone. It drains random copies in every way that this processor has, while another
 * thread counts in the cells that get nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "../atomics.h"
#include "../drain.h"

enum { CELLS = 203, ROUNDS = 20000 };

static int32_t state; /* 1 asks the counting thread to end, and 2 says that it has */
static uint64_t counted;

/* Cells 16 to 47 always get something, and 48 to 79 never do; of the others, the odd ones never do. */
static bool is_spared(int k) { return k >= 16 && k < 80 ? k >= 48 : k % 2; }

#define CHECK(name, Scalar)                                                                     \
    static void count_##name(void *target) {                                                    \
        for (counted = 0; !TI_LOAD(state) && counted < 1 << 23; counted++)                      \
            for (int k = 0; k < CELLS; k++) if (is_spared(k)) ((volatile Scalar *)target)[k]++; \
        TI_STORE(state, 2);                                                                     \
    }                                                                                           \
    static bool check_##name(TiDrain drain) {                                                   \
        Scalar target[CELLS] = {0}, copy[CELLS] = {0}, expected[CELLS] = {0};                   \
        TI_STORE(state, 0);                                                                     \
        if (!ti_thread_start(count_##name, target, 1 << 20)) return false;                      \
        for (int round = 0; round < ROUNDS; round++) {                                          \
            for (int k = 0; k < CELLS; k++)                                                     \
                if (!is_spared(k)) expected[k] += copy[k] = (Scalar)(rand() % 3 + (k >= 16 && k < 48)); \
            drain((char *)target, (char *)copy, sizeof copy);                                   \
            for (int k = 0; k < CELLS; k++) if (copy[k] != 0) exit(2);                          \
        }                                                                                       \
        __atomic_fetch_or(&state, TI_LOAD(state) == 0, __ATOMIC_SEQ_CST);                       \
        while (TI_LOAD(state) < 2) ti_thread_yield();                                           \
        for (int k = 0; k < CELLS; k++)                                                         \
            if (target[k] != (is_spared(k) ? (Scalar)counted : expected[k])) return false;      \
        return true;                                                                            \
    }
CHECK(i32, int32_t)
CHECK(i64, int64_t)
CHECK(f32, float)
CHECK(f64, double)

int main(void) {
    bool (*const checks[])(TiDrain) = {
        [TI_SUM_I32] = check_i32, [TI_SUM_I64] = check_i64, [TI_SUM_F32] = check_f32, [TI_SUM_F64] = check_f64};
    for (int way = 0; way < TI_DRAIN_WAYS; way++) {
        for (TiSumType type = TI_SUM_I32; type <= TI_SUM_F64; type++) {
            TiDrain drain = ti_drain_by(way, type);
            if (drain) printf("way %d, type %d: %s\n", way, type, checks[type](drain) ? "right" : "wrong");
        }
    }
}
