/* Output that waits for the end of a group of lanes, so that it comes out in the order of their iterations. */
#ifndef TI_HELD_H
#define TI_HELD_H

#include "run.h"

/* See TiServices. */
int32_t ti_hold(TiWorker *worker, int32_t lane, int32_t fails, int32_t report, int32_t count, const uint64_t *values);
int32_t ti_release_held(TiWorker *worker);

/* Polls, and lets go of what has waited for long: a print must be able to explain why an iteration never ends. */
int32_t ti_poll_holding(TiWorker *worker);

#endif
