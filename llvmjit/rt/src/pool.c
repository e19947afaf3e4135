/* The thread pool. Each thread has a mailbox of its own, so there is nothing that all of them contend on, and an
 * offer that a thread is slow to take is withdrawn, so a sleeping or descheduled thread holds nobody up. */
#include "internal.h"

#include <sched.h>
#include <string.h>

enum { SPINNING, SLEEPING, OFFERED, WORKING, AWAITED };
enum { EAGER_CYCLES = 30000, PATIENT_CYCLES = 1000000, KEEP_COPIES_MILLISECONDS = 2000 };

typedef struct {
    _Alignas(TI_CACHE_LINE) int32_t state;
    TiRun *run;
    TiJob job;
    void *argument;
    _Alignas(TI_CACHE_LINE) TiWorker worker;
} Helper;

static Helper helpers[TI_MAX_THREADS]; /* the first is unused: thread 0 is the caller */
static int started = 1;
static bool held;

static bool advance(Helper *helper, int32_t from, int32_t to) {
    return __atomic_compare_exchange_n(&helper->state, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static bool try_hold(void) { return !__atomic_exchange_n(&held, true, __ATOMIC_ACQUIRE); }

void ti_pool_release(void) { __atomic_store_n(&held, false, __ATOMIC_RELEASE); }

/* Spends a moment of a wait that began at start, and returns false once it is better to sleep. */
static bool spin(uint64_t start) {
    uint64_t waited = ti_cycles() - start;
    if (waited < EAGER_CYCLES) {
        ti_pause();
    } else {
        sched_yield();
    }
    return waited < PATIENT_CYCLES;
}

static void await_offer(Helper *helper) {
    for (uint64_t start = ti_cycles();;) {
        if (TI_PEEK(helper->state) == OFFERED && advance(helper, OFFERED, WORKING)) return;
        if (spin(start) || !advance(helper, SPINNING, SLEEPING)) continue;
        ti_futex_wait(&helper->state, SLEEPING, KEEP_COPIES_MILLISECONDS);
        if (TI_LOAD(helper->state) == SLEEPING && try_hold()) {
            ti_copies_free((int)(helper - helpers));
            ti_pool_release();
        }
        while (TI_LOAD(helper->state) == SLEEPING) ti_futex_wait(&helper->state, SLEEPING, 0);
        start = ti_cycles();
    }
}

static void *help(void *argument) {
    Helper *helper = argument;
    helper->worker.stack_limit = ti_stack_limit();
    ti_set_float_flags(ti_kernel_flags(0));
    for (;;) {
        await_offer(helper);
        TI_STORE(helper->worker.attention, 0);
        ti_worker_join(&helper->worker, helper->run);
        helper->job(helper->argument, (int)(helper - helpers), &helper->worker);
        if (helper->worker.arrays) ti_free_arrays(&helper->worker);
        if (helper->worker.warning) TI_POKE(helper->run->launch->any_warning, 1);
        if (__atomic_exchange_n(&helper->state, SPINNING, __ATOMIC_SEQ_CST) == AWAITED) ti_futex_wake(&helper->state);
    }
    return NULL;
}

static void after_fork(void) {
    memset(helpers, 0, (size_t)started * sizeof *helpers);
    started = 1;
    held = false;
    ti_copies_forget();
}

__attribute__((constructor)) static void set_up(void) { pthread_atfork(NULL, NULL, after_fork); }

int ti_pool_acquire(int threads) {
    if (threads < 2 || !try_hold()) return 1;
    threads = TI_MIN(threads, TI_MAX_THREADS);
    while (started < threads && ti_start_thread(help, &helpers[started])) started++;
    if (started == 1) ti_pool_release();
    return TI_MIN(threads, started);
}

void ti_pool_alert(int count) {
    for (int thread = 1; thread <= count; thread++) TI_STORE(helpers[thread].worker.attention, 1);
}

static void collect(TiWorker *caller, Helper *helper) {
    if (advance(helper, OFFERED, SPINNING)) return;
    for (uint64_t start = ti_cycles(); __atomic_load_n(&helper->state, __ATOMIC_ACQUIRE) >= WORKING;) {
        if (TI_PEEK(caller->attention)) ti_poll(caller);
        if (!spin(start)) {
            advance(helper, WORKING, AWAITED);
            ti_futex_wait(&helper->state, AWAITED, 2);
        }
    }
}

void ti_pool_run(TiRun *run, int threads, TiJob job, void *argument) {
    TI_STORE(run->helpers, threads - 1);
    for (Helper *helper = helpers + 1; helper < helpers + threads; helper++) {
        helper->run = run;
        helper->job = job;
        helper->argument = argument;
        if (__atomic_exchange_n(&helper->state, OFFERED, __ATOMIC_SEQ_CST) == SLEEPING) ti_futex_wake(&helper->state);
    }
    job(argument, 0, run->caller);
    for (int thread = 1; thread < threads; thread++) collect(run->caller, &helpers[thread]);
    TI_STORE(run->helpers, 0);
}
