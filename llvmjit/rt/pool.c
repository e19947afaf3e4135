#include "pool.h"

#include <string.h>

#include "copies.h"
#include "growing.h"
#include "held.h"

enum { SPINNING, SLEEPING, OFFERED, WORKING, AWAITED };
enum { EAGER_CYCLES = 30000, PATIENT_CYCLES = 1000000, KEEP_COPIES_MILLISECONDS = 2000 };
enum { STACK_BYTES = 16 << 20, STACK_SLACK = 1 << 20 };
/* Under a limit on address space, threads leave so much to the program and its compiler, and ask again only after a while. */
enum { ROOM_TO_LEAVE = 768 << 20, RETRY_NANOSECONDS = 1000000000 };

typedef struct {
    _Alignas(TI_CACHE_LINE) int32_t state;
    TiRun *run;
    TiJob job;
    void *argument;
    _Alignas(TI_CACHE_LINE) TiWorker worker;
} Helper;

static Helper helpers[TI_MAX_THREADS]; /* the first is unused: thread 0 is the caller */
static TiWorker *workers[TI_MAX_THREADS];
static int started = 1;
static uint64_t retry_at;
static const void *holder;

static bool advance(Helper *helper, int32_t from, int32_t to) {
    return __atomic_compare_exchange_n(&helper->state, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static bool try_hold(const void *claimant) {
    const void *nobody = NULL;
    return __atomic_compare_exchange_n(&holder, &nobody, claimant, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

bool ti_pool_is_held_by(const TiRun *run) { return TI_PEEK(holder) == run; }

void ti_pool_release(void) { __atomic_store_n(&holder, NULL, __ATOMIC_RELEASE); }

/* Spends a moment of a wait that began at start, and returns false once it is better to sleep. */
static bool spin(uint64_t start) {
    uint64_t waited = ti_cycles() - start;
    if (waited < EAGER_CYCLES) {
        ti_pause();
    } else {
        ti_thread_yield();
    }
    return waited < PATIENT_CYCLES;
}

static void await_offer(Helper *helper) {
    for (uint64_t start = ti_cycles();;) {
        if (TI_PEEK(helper->state) == OFFERED && advance(helper, OFFERED, WORKING)) return;
        if (spin(start) || !advance(helper, SPINNING, SLEEPING)) continue;
        ti_wait(&helper->state, SLEEPING, KEEP_COPIES_MILLISECONDS);
        if (TI_LOAD(helper->state) == SLEEPING && try_hold(helper)) {
            ti_copies_free((int)(helper - helpers));
            ti_pool_release();
        }
        while (TI_LOAD(helper->state) == SLEEPING) ti_wait(&helper->state, SLEEPING, TI_FOR_EVER);
        start = ti_cycles();
    }
}

static void help(void *argument) {
    Helper *helper = argument;
    /* Asking the system would allocate, for which glibc gives each thread 64 MB of addresses. */
    helper->worker.stack_limit = (char *)__builtin_frame_address(0) - (STACK_BYTES - 2 * STACK_SLACK);
    ti_set_float_flags(ti_kernel_flags(0));
    for (;;) {
        await_offer(helper);
        TI_STORE(helper->worker.attention, 0);
        ti_join(&helper->worker, helper->run);
        helper->job(helper->argument, (int)(helper - helpers), &helper->worker);
        if (helper->worker.held) ti_release_held(&helper->worker);
        if (helper->worker.arrays) ti_free_arrays(&helper->worker);
        if (helper->worker.warning) TI_POKE(helper->run->launch->any_warning, 1);
        if (__atomic_exchange_n(&helper->state, SPINNING, __ATOMIC_SEQ_CST) == AWAITED) ti_wake_all(&helper->state);
    }
}

static void after_fork(void) {
    memset(helpers, 0, (size_t)started * sizeof *helpers);
    started = 1;
    holder = NULL;
    ti_copies_forget();
}

__attribute__((constructor)) static void set_up(void) { ti_on_fork(NULL, NULL, after_fork); }

static void start_helpers(int threads, const TiServices *services) {
    if (ti_nanoseconds() < retry_at) return;
    for (; started < threads; started++) {
        Helper *helper = &helpers[started];
        helper->worker.services = *services;
        workers[started] = &helper->worker;
        if (ti_room().writable < ROOM_TO_LEAVE || !ti_thread_start(help, helper, STACK_BYTES)) {
            retry_at = ti_nanoseconds() + RETRY_NANOSECONDS;
            return;
        }
    }
}

int ti_pool_acquire(TiRun *run, int threads) {
    if (threads < 2 || !try_hold(run)) return 1;
    threads = TI_MIN(threads, TI_MAX_THREADS);
    if (started < threads) start_helpers(threads, &run->caller->services);
    threads = TI_MIN(threads, started);
    if (threads == 1) ti_pool_release();
    return threads;
}

static void collect(TiRun *run, Helper *helper) {
    if (advance(helper, OFFERED, SPINNING)) return;
    for (uint64_t start = ti_cycles(); __atomic_load_n(&helper->state, __ATOMIC_ACQUIRE) >= WORKING;) {
        if (TI_PEEK(run->caller->attention)) ti_poll(run->caller);
        if (!ti_pool_is_held_by(run)) return;
        if (!spin(start)) {
            advance(helper, WORKING, AWAITED);
            ti_wait(&helper->state, AWAITED, 2);
        }
    }
}

void ti_pool_run(TiRun *run, int threads, TiJob job, void *argument) {
    run->helpers = workers + 1;
    TI_STORE(run->helper_count, threads - 1);
    for (Helper *helper = helpers + 1; helper < helpers + threads; helper++) {
        helper->run = run;
        helper->job = job;
        helper->argument = argument;
        if (__atomic_exchange_n(&helper->state, OFFERED, __ATOMIC_SEQ_CST) == SLEEPING) ti_wake_all(&helper->state);
    }
    job(argument, 0, run->caller);
    for (int thread = 1; thread < threads && ti_pool_is_held_by(run); thread++) collect(run, &helpers[thread]);
    TI_STORE(run->helper_count, 0);
}
