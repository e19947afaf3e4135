#include "trials.h"

#define SHORT_RUN 2e6 /* cycles, below which a run depends on where the last one left the data */
#define LONGEST_EARLY_TRIAL 2e8
#define MARGIN 0.9
/* A trial waits until the loop has run so many times as long as the trial could take, and twice that after each that
 * changed nothing. */
enum { PATIENCE = 24, MOST_DOUBLINGS = 6, SHORT_TRIAL = 4 };

bool ti_runs_alone(TiHistory *history, double work) {
    int32_t trial = TI_PEEK(history->trial);
    return trial ? trial > 0 : work < (double)TI_PEEK(history->threshold);
}

static void judge(TiHistory *history, bool alone, double work, uint64_t per_units) {
    bool wins = (double)per_units < MARGIN * (double)TI_PEEK(history->usual);
    if (wins) {
        TI_POKE(history->threshold, (uint64_t)(alone ? 2 * work : work / 2));
        TI_POKE(history->usual, per_units);
    }
    TI_POKE(history->confirmed, wins ? 1 : TI_MIN(TI_PEEK(history->confirmed) + 1, MOST_DOUBLINGS));
    TI_POKE(history->credit, 0);
}

void ti_note_run(TiHistory *history, const TiTask *task, int threads, double work, uint64_t cycles) {
    uint64_t per_units = 1 + (uint64_t)(256.0 * (double)cycles / (double)task->units), usual = TI_PEEK(history->usual);
    int32_t trial = TI_PEEK(history->trial), confirmed = TI_PEEK(history->confirmed);
    if (trial) {
        TI_POKE(history->trial, trial -= trial > 0 ? 1 : -1);
        if (!trial) judge(history, threads == 1, work, per_units);
        return;
    }
    /* It rises slowly, so that one disturbed run does not lose the next trial. */
    TI_POKE(history->usual, usual ? TI_MIN(per_units, usual + usual / 16 + 1) : per_units);
    uint64_t credit = TI_PEEK(history->credit) + cycles;
    int32_t runs = (double)cycles < SHORT_RUN ? SHORT_TRIAL : 1;
    bool is_suspect = task->contends && !confirmed && usual && (double)cycles * threads < LONGEST_EARLY_TRIAL;
    if (is_suspect || (double)credit > (double)(PATIENCE << confirmed) * runs * threads * (double)cycles) {
        TI_POKE(history->trial, threads == 1 ? -runs : runs);
    }
    TI_POKE(history->credit, credit);
}
