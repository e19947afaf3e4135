/* The memory of local arrays that grow: the tapes of gradient kernels. A worker keeps it until its job ends. */
#ifndef TI_GROWING_H
#define TI_GROWING_H

#include "run.h"

/* See TiServices. */
int32_t ti_grow(TiWorker *worker, int64_t number, int64_t bytes, TiExtent *extent);
void ti_free_arrays(TiWorker *worker);

#endif
