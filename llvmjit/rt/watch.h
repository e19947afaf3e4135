/* What generated code asks under check_races and the profiler: see TiServices. */
#ifndef TI_WATCH_H
#define TI_WATCH_H

#include "run.h"

int32_t ti_touch(TiWorker *worker, int32_t loop, int32_t space, int64_t cell, int32_t iteration, int32_t access,
                 int32_t stores, int64_t rival[2]);
void ti_touches_free(TiRun *run);

int32_t ti_lap(TiWorker *worker, int32_t report);

#endif
