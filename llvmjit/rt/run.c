#include "run.h"

#include <stdlib.h>
#include <string.h>

enum { PRINT_BUFFER_WORDS = 1 << 15 };

bool ti_stop(TiRun *run, TiStatus status) {
    int32_t expected = TI_OK;
    bool first = __atomic_compare_exchange_n(&run->status, &expected, status, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    TI_STORE(run->caller->attention, 1);
    for (int32_t k = TI_LOAD(run->helper_count); k--;) TI_STORE(run->helpers[k]->attention, 1);
    return first;
}

/* From here on the host may start other launches, so they must be able to see this one. */
static void enter_host(TiRun *run) {
    if (run->is_unlisted) run->is_unlisted = !ti_turn_ask(&run->turn, false, 0);
    ti_set_float_flags(run->host_flags);
}

static void leave_host(TiRun *run) {
    run->host_flags = ti_float_flags();
    ti_set_float_flags(ti_kernel_flags(run->host_flags));
}

void ti_release(TiRun *run) {
    const TiHost *host = run->launch->host;
    if (!run->released && host && host->release) {
        run->released = true;
        enter_host(run);
        host->release(run->launch);
        leave_host(run);
    }
}

void ti_serve(TiRun *run) {
    ti_lock(&run->print_lock);
    uint64_t *prints = run->prints;
    size_t words = run->print_words;
    run->prints = NULL;
    run->print_words = run->print_room = 0;
    ti_unlock(&run->print_lock);

    const TiHost *host = run->launch->host;
    if (host && host->service && TI_LOAD(run->status) != TI_INTERRUPTED) {
        enter_host(run);
        if (host->service(run->launch, prints, words)) {
            /* The host holds an exception now, and that outranks any failure. */
            TI_STORE(run->status, TI_INTERRUPTED);
            ti_stop(run, TI_INTERRUPTED);
        }
        leave_host(run);
    }
    free(prints);
}

void ti_run_after_fork(TiRun *run) {
    if (!run->helper_count) return;
    /* The helpers stayed behind with their part of the work, one of them maybe halfway through a print. */
    run->helper_count = 0;
    run->print_lock = 0;
    run->prints = NULL;
    run->print_words = run->print_room = 0;
    ti_stop(run, TI_FORKED);
}

int32_t ti_poll(TiWorker *worker) {
    TiRun *run = worker->run;
    TI_STORE(worker->attention, 0);
    if (worker == run->caller) {
        ti_release(run);
        ti_serve(run);
        for (int32_t k = TI_LOAD(run->helper_count); k--;) {
            if (TI_PEEK(run->helpers[k]->held)) TI_STORE(run->helpers[k]->attention, 1);
        }
    }
    return TI_LOAD(run->status);
}

int32_t ti_fail(TiWorker *worker, int32_t report, int32_t count, const uint64_t *values) {
    TiLaunch *launch = worker->run->launch;
    if (ti_stop(worker->run, TI_FAILED)) {
        launch->report = report;
        for (int32_t k = 0; k < TI_FAILURE_VALUES; k++) launch->values[k] = k < count ? values[k] : 0;
    }
    return 1;
}

int32_t ti_print(TiWorker *worker, int32_t report, int32_t count, const uint64_t *values) {
    TiRun *run = worker->run;
    size_t words = 2 + (size_t)count;
    ti_lock(&run->print_lock);
    while (run->prints && run->print_words + words > run->print_room) {
        ti_unlock(&run->print_lock);
        if (worker != run->caller) {
            TI_STORE(run->caller->attention, 1);
            ti_sleep(200);
        }
        if (ti_poll(worker)) return 1;
        ti_lock(&run->print_lock);
    }
    if (!run->prints) {
        run->print_room = TI_MAX(words, PRINT_BUFFER_WORDS);
        run->prints = malloc(run->print_room * sizeof *run->prints);
    }
    uint64_t *record = run->prints;
    if (record) {
        record += run->print_words;
        record[0] = (uint64_t)report;
        record[1] = (uint64_t)count;
        if (count) memcpy(record + 2, values, (size_t)count * sizeof *values);
        run->print_words += words;
    }
    ti_unlock(&run->print_lock);
    if (!record) ti_stop(run, TI_NO_MEMORY);
    return !record;
}
