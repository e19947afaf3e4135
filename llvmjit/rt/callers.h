/* The threads that launch kernels, and the ticker that makes them poll. The ticker sleeps while nothing runs. */
#ifndef TI_CALLERS_H
#define TI_CALLERS_H

#include "run.h"

/* Returns a worker for a launch on this thread, or null if there is no memory. */
TiWorker *ti_caller_enter(const TiServices *services);
void ti_caller_leave(TiWorker *worker);

#endif
