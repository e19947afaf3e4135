/* One launch in progress: stopping it early, and carrying its prints to the host. */
#ifndef TI_RUN_H
#define TI_RUN_H

#include "abi.h"
#include "atomics.h"
#include "turns.h"

enum { TI_MAX_THREADS = 256 };

typedef struct TiRun {
    TiLaunch *launch;
    TiWorker *caller;
    int32_t status;
    int32_t helper_count; /* pool threads that may be working for it */
    TiWorker *const *helpers;
    bool released;
    uint64_t host_flags;
    TiTurn turn;
    bool is_unlisted; /* it has the turn only because its host holds other launches back */
    TiLock print_lock;
    uint64_t *prints;
    size_t print_words, print_room;
    int64_t task_number; /* of the last task that it ran on the pool */
    struct TiRoster *rosters;
    struct TiTouches *touches;
    int32_t threads_used; /* by the last task on the pool, if there was one since the last lap */
} TiRun;

/* Puts a worker at the service of a run. */
static inline void ti_join(TiWorker *worker, TiRun *run) {
    worker->run = run;
    worker->slots = run->launch->slots;
    worker->warned = run->launch->warned;
    worker->warning = 0;
}

/* Ends a run early, and returns whether it was the first to: the first failure wins. */
bool ti_stop(TiRun *run, TiStatus status);

/* Has the host let its other threads run. This and ti_serve are for the launching thread. */
void ti_release(TiRun *run);

/* Hands the host the prints so far, and lets it stop the run. */
void ti_serve(TiRun *run);

/* Mends a run of the thread that has just forked, in the child. */
void ti_run_after_fork(TiRun *run);

/* See TiServices. */
int32_t ti_poll(TiWorker *worker);
int32_t ti_print(TiWorker *worker, int32_t report, int32_t count, const uint64_t *values);
int32_t ti_fail(TiWorker *worker, int32_t report, int32_t count, const uint64_t *values);

#endif
