/* Finds the loops that threads slow down, as where they fight for a counter or hand their data to and fro. Now and then
 * a loop is run the other way, alone or on the pool, and the faster way is kept for work of that size. */
#ifndef TI_TRIALS_H
#define TI_TRIALS_H

#include "run.h"

/* Tells whether a run of so many cycles of work should do without the pool. */
bool ti_runs_alone(TiHistory *history, double work);

/* Takes note of a run that had the choice. */
void ti_note_run(TiHistory *history, const TiTask *task, int threads, double work, uint64_t cycles);

#endif
