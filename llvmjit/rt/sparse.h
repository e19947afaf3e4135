/* What generated code asks of a sparse tree: see TiServices. */
#ifndef TI_SPARSE_H
#define TI_SPARSE_H

#include "run.h"

int32_t ti_claim(TiWorker *worker, TiArena *arena, int64_t level, char *gates, int64_t scale, uint64_t lanes,
                 const int64_t *indices, int32_t *values);
int32_t ti_append(TiWorker *worker, TiArena *arena, int64_t level, int64_t gate);
int32_t ti_deactivate(TiWorker *worker, TiArena *arena, int64_t level, int64_t gate);
int32_t ti_list_cells(TiWorker *worker, TiArena *arena, int64_t level, int64_t loop, int64_t rows, int64_t piece,
                      int64_t results[2]);
void ti_rosters_free(TiRun *run);

#endif
