/* Scheduling one parallel loop: whether threads are worth waking, and who runs which units. */
#ifndef TI_TASK_H
#define TI_TASK_H

#include "abi.h"

/* See TiServices. */
int32_t ti_run_task(TiWorker *worker, const TiTask *task);

#endif
