/* Private copies of scatter targets. Thread 0 adds to a target itself; each other thread adds to a copy of its
 * own, which is all zeros between tasks and takes memory only where it has been touched. They belong to whoever holds
 * the pool. */
#ifndef TI_COPIES_H
#define TI_COPIES_H

#include "run.h"

/* Points a worker at its thread's copies of a task's targets, or returns false if there is no memory for them. */
bool ti_copies_open(int thread, const TiTask *task, TiWorker *worker);
void ti_copies_free(int thread);

/* Drops all copies, in a forked child. */
void ti_copies_forget(void);

/* The work of adding the open copies to their targets, which threads share. */
typedef struct {
    const TiTask *task;
    int owner_count;
    uint8_t owners[TI_MAX_THREADS];
    size_t parts, next_part;
    size_t bytes[TI_MAX_TARGETS];
} TiMerge;

/* Closes the copies of the threads that ran a task, and returns how many threads should call ti_merge_parts. */
int ti_merge_plan(TiMerge *merge, const TiTask *task, int thread_count);
void ti_merge_parts(void *merge, int thread, TiWorker *worker);

#endif
