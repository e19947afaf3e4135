/* Launches on different threads take turns at memory that both write and one of them updates atomically. That is what
 * lets the compiler turn an atomic into a load and a store, a sum in a register or a private copy. */
#ifndef TI_TURNS_H
#define TI_TURNS_H

#include <stdbool.h>

#include "runtime.h"

/* A launch's place in the list of those that are running or waiting. It starts as zeros, but for `launch`. */
typedef struct TiTurn {
    const TiLaunch *launch;
    const void *thread; /* null until it is listed */
    bool running;
    bool insists; /* it has waited so long that later launches may not pass it */
    uint64_t search;
    struct TiTurn *next;
} TiTurn;

extern TiTurn *ti_turns;

/* Whether no launch is listed. One that finds this so need not be listed while its host holds all others back. */
static inline bool ti_turns_are_free(void) { return !__atomic_load_n(&ti_turns, __ATOMIC_ACQUIRE); }

/* Lists a launch, and returns whether it may run. If not, it first sleeps up to so many milliseconds, or until another
 * launch has ended. */
bool ti_turn_ask(TiTurn *turn, bool insist, int32_t milliseconds);

/* Lets later launches pass a waiting one, until it asks again. */
void ti_turn_step_aside(TiTurn *turn);

/* Takes a listed launch off the list. */
void ti_turn_end(TiTurn *turn);

#endif
