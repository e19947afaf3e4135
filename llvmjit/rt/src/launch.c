/* One launch from start to end: stopping it early, and carrying its prints to the host. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

enum { PRINT_BUFFER_WORDS = 1 << 15, STACK_SLACK = 1 << 20 };

/* The first failure wins. */
bool ti_stop(TiRun *run, TiStatus status) {
    int32_t expected = TI_OK;
    bool first = __atomic_compare_exchange_n(&run->status, &expected, status, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    TI_STORE(run->caller->attention, 1);
    ti_pool_alert(TI_LOAD(run->helpers));
    return first;
}

void ti_release(TiRun *run) {
    const TiHost *host = run->launch->host;
    if (!run->released && host && host->release) {
        run->released = true;
        ti_set_float_flags(run->host_flags);
        host->release(run->launch);
        ti_set_float_flags(ti_kernel_flags(run->host_flags));
    }
}

static void serve(TiRun *run) {
    pthread_mutex_lock(&run->print_lock);
    uint64_t *prints = run->prints;
    size_t words = run->print_words;
    run->prints = NULL;
    run->print_words = run->print_room = 0;
    pthread_mutex_unlock(&run->print_lock);

    const TiHost *host = run->launch->host;
    if (host && host->service && TI_LOAD(run->status) != TI_INTERRUPTED) {
        ti_set_float_flags(run->host_flags);
        if (host->service(run->launch, prints, words)) {
            /* The host holds an exception now, and that outranks any failure. */
            TI_STORE(run->status, TI_INTERRUPTED);
            ti_stop(run, TI_INTERRUPTED);
        }
        run->host_flags = ti_float_flags();
        ti_set_float_flags(ti_kernel_flags(run->host_flags));
    }
    free(prints);
}

int32_t ti_poll(TiWorker *worker) {
    TiRun *run = worker->run;
    TI_STORE(worker->attention, 0);
    if (worker == run->caller) {
        ti_release(run);
        serve(run);
    }
    return TI_LOAD(run->status);
}

static int32_t fail(TiWorker *worker, int32_t report, int32_t count, const uint64_t *values) {
    TiLaunch *launch = worker->run->launch;
    if (ti_stop(worker->run, TI_FAILED)) {
        launch->report = report;
        for (int32_t k = 0; k < TI_FAILURE_VALUES; k++) launch->values[k] = k < count ? values[k] : 0;
    }
    return 1;
}

static int32_t print(TiWorker *worker, int32_t report, int32_t count, const uint64_t *values) {
    TiRun *run = worker->run;
    size_t words = 2 + (size_t)count;
    pthread_mutex_lock(&run->print_lock);
    while (run->prints && run->print_words + words > run->print_room) {
        pthread_mutex_unlock(&run->print_lock);
        if (worker != run->caller) {
            TI_STORE(run->caller->attention, 1);
            usleep(200);
        }
        if (ti_poll(worker)) return 1;
        pthread_mutex_lock(&run->print_lock);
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
    pthread_mutex_unlock(&run->print_lock);
    if (!record) ti_stop(run, TI_NO_MEMORY);
    return !record;
}

char *ti_stack_limit(void) {
    pthread_attr_t attributes;
    void *low;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes)) return (char *)__builtin_frame_address(0) - STACK_SLACK;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    /* An unlimited stack would otherwise take all memory before a runaway recursion is noticed. */
    size_t usable = TI_MIN(size, (size_t)256 << 20);
    return (char *)low + (size - usable) + TI_MIN(usable / 2, STACK_SLACK);
}

void ti_worker_join(TiWorker *worker, TiRun *run) {
    worker->run = run;
    worker->slots = run->launch->slots;
    worker->warned = run->launch->warned;
    worker->warning = 0;
    worker->poll = ti_poll;
    worker->print = print;
    worker->fail = fail;
    worker->run_task = ti_run_task;
    worker->grow = ti_grow;
    ti_sparse_join(worker);
}

TiStatus ti_launch(TiLaunch *launch) {
    launch->any_warning = 0;
    TiWorker *worker = ti_caller_enter();
    if (!worker) return (TiStatus)(launch->status = TI_NO_MEMORY);
    TiRun run = {.launch = launch, .caller = worker, .host_flags = ti_float_flags(), .print_lock = PTHREAD_MUTEX_INITIALIZER};
    ti_worker_join(worker, &run);
    worker->alone = 1;
    ti_set_float_flags(ti_kernel_flags(run.host_flags));
    launch->body(worker, NULL, 0, 0);
    if (worker->arrays) ti_free_arrays(worker);
    if (run.rosters) ti_rosters_free(&run);
    if (run.prints) serve(&run);
    ti_set_float_flags(run.host_flags);
    launch->any_warning |= worker->warning;
    ti_caller_leave(worker);
    return (TiStatus)(launch->status = run.status);
}
