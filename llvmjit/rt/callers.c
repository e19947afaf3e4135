#include "callers.h"

#include <stdlib.h>

enum { TICK_MILLISECONDS = 50, TICKER_STACK = 1 << 20, STACK_SLACK = 1 << 20 };
enum { IDLE, RUNNING, RAN };

/* Records are never freed, so the ticker can walk them without a lock. A thread that ends leaves its to the next. */
typedef struct Caller {
    TiWorker worker;
    int32_t activity;
    bool owned;
    struct Caller *next;
    struct Caller *nested; /* for a launch from within a signal handler or a print */
} Caller;

static Caller *callers;
static int32_t ticker_awake, ticker_started;
static _Thread_local Caller *own;

static bool tick(void) {
    bool busy = false;
    for (Caller *caller = TI_LOAD(callers); caller; caller = caller->next) {
        int32_t activity = RAN;
        __atomic_compare_exchange_n(&caller->activity, &activity, IDLE, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
        if (activity == RUNNING) TI_POKE(caller->worker.attention, 1);
        busy |= activity != IDLE;
    }
    return busy;
}

static void ticker(void *unused) {
    (void)unused;
    for (;;) {
        ti_sleep(TICK_MILLISECONDS * 1000);
        if (tick()) {
            TI_STORE(ticker_awake, 1);
        } else if (!__atomic_exchange_n(&ticker_awake, 0, __ATOMIC_SEQ_CST)) {
            /* A whole tick has passed since it said that it would sleep, which spares each launch a fence. */
            ti_wait(&ticker_awake, 0, TI_FOR_EVER);
        }
    }
}

static void wake_ticker(void) {
    TI_STORE(ticker_awake, 1);
    if (__atomic_exchange_n(&ticker_started, 1, __ATOMIC_SEQ_CST)) {
        ti_wake_all(&ticker_awake);
    } else if (!ti_thread_start(ticker, NULL, TICKER_STACK)) {
        TI_STORE(ticker_started, 0);
        TI_STORE(ticker_awake, 0);
    }
}

static void disown(void *first) {
    for (Caller *caller = first, *nested; caller; caller = nested) {
        nested = caller->nested;
        caller->nested = NULL;
        TI_STORE(caller->owned, false);
    }
}

/* The forking thread may itself be inside a launch, in a signal handler or a print. */
static void after_fork(void) {
    ticker_awake = ticker_started = 0;
    for (Caller *caller = callers; caller; caller = caller->next) {
        Caller *mine = own;
        while (mine && mine != caller) mine = mine->nested;
        if (!mine) caller->activity = IDLE, caller->owned = false, caller->nested = NULL;
        else if (caller->activity == RUNNING) ti_run_after_fork(caller->worker.run);
    }
    if (own && own->activity == RUNNING) wake_ticker();
}

__attribute__((constructor)) static void set_up(void) { ti_on_fork(NULL, NULL, after_fork); }

static char *stack_limit(void) {
    char *low, *high;
    if (!ti_stack_bounds(&low, &high)) return (char *)__builtin_frame_address(0) - STACK_SLACK;
    /* An unlimited stack would otherwise take all memory before a runaway recursion is noticed. */
    size_t usable = TI_MIN((size_t)(high - low), (size_t)256 << 20);
    return high - usable + TI_MIN(usable / 2, STACK_SLACK);
}

static Caller *claim(const TiServices *services) {
    Caller *caller = TI_LOAD(callers);
    while (caller && __atomic_exchange_n(&caller->owned, true, __ATOMIC_SEQ_CST)) caller = caller->next;
    if (!caller) {
        char *memory = calloc(1, sizeof *caller + 2 * TI_CACHE_LINE);
        if (!memory) return NULL;
        caller = (Caller *)(memory + -(uintptr_t)memory % TI_CACHE_LINE);
        caller->owned = true;
        caller->next = TI_LOAD(callers);
        while (!__atomic_compare_exchange_n(&callers, &caller->next, caller, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        }
    }
    caller->worker.stack_limit = stack_limit();
    caller->worker.services = *services;
    return caller;
}

TiWorker *ti_caller_enter(const TiServices *services) {
    Caller *caller = own;
    if (!caller) {
        caller = own = claim(services);
        ti_on_thread_exit(disown, caller);
    }
    while (caller && TI_PEEK(caller->activity) == RUNNING) {
        if (!caller->nested) caller->nested = claim(services);
        caller = caller->nested;
    }
    if (!caller) return NULL;
    TI_POKE(caller->worker.attention, 0);
    TI_POKE(caller->activity, RUNNING);
    if (!TI_PEEK(ticker_awake)) wake_ticker();
    return &caller->worker;
}

void ti_caller_leave(TiWorker *worker) { TI_POKE(((Caller *)worker)->activity, RAN); }
