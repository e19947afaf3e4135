/* The thread pool. Each thread has a mailbox of its own, so there is nothing that all of them contend on, and an
 * offer that a thread is slow to take is withdrawn, so a sleeping or descheduled thread holds nobody up. */
#ifndef TI_POOL_H
#define TI_POOL_H

#include "run.h"

typedef void (*TiJob)(void *argument, int thread, TiWorker *worker);

/* One run at a time holds the pool. Returns how many threads it gets, its own included; 1 means that it does not
 * hold it. */
int ti_pool_acquire(TiRun *run, int threads);

/* False after a fork has taken the pool from its holder, who must then leave it alone. */
bool ti_pool_is_held_by(const TiRun *run);
void ti_pool_release(void);

/* Runs job here as thread 0, and on each other thread that wakes before that returns. */
void ti_pool_run(TiRun *run, int threads, TiJob job, void *argument);

#endif
