/* The threads that launch kernels, and the ticker that makes them poll. The ticker sleeps while nothing runs. */
#include "internal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { TICK_MILLISECONDS = 50, THREAD_STACK = 16 << 20 };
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
static pthread_key_t owner_key;
static __thread Caller *own;

bool ti_start_thread(void *(*main)(void *), void *argument) {
    /* Signals that come from outside are the host's business. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    bool started = !pthread_create(&thread, &attributes, main, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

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

static void *ticker(void *unused) {
    for (;;) {
        usleep(TICK_MILLISECONDS * 1000);
        if (tick()) {
            TI_STORE(ticker_awake, 1);
        } else if (!__atomic_exchange_n(&ticker_awake, 0, __ATOMIC_SEQ_CST)) {
            /* A whole tick has passed since it said that it would sleep, which spares each launch a fence. */
            ti_futex_wait(&ticker_awake, 0, 0);
        }
    }
    return unused;
}

static void wake_ticker(void) {
    TI_STORE(ticker_awake, 1);
    if (__atomic_exchange_n(&ticker_started, 1, __ATOMIC_SEQ_CST)) {
        ti_futex_wake(&ticker_awake);
    } else if (!ti_start_thread(ticker, NULL)) {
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

static void after_fork(void) {
    ticker_awake = ticker_started = 0;
    for (Caller *caller = callers; caller; caller = caller->next) caller->activity = IDLE;
}

__attribute__((constructor)) static void set_up(void) {
    pthread_key_create(&owner_key, disown);
    pthread_atfork(NULL, NULL, after_fork);
}

static Caller *claim(void) {
    Caller *caller = TI_LOAD(callers);
    while (caller && __atomic_exchange_n(&caller->owned, true, __ATOMIC_SEQ_CST)) caller = caller->next;
    if (!caller) {
        size_t size = (sizeof *caller + TI_CACHE_LINE - 1) / TI_CACHE_LINE * TI_CACHE_LINE;
        if (!(caller = aligned_alloc(TI_CACHE_LINE, size))) return NULL;
        memset(caller, 0, size);
        caller->owned = true;
        caller->next = TI_LOAD(callers);
        while (!__atomic_compare_exchange_n(&callers, &caller->next, caller, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        }
    }
    caller->worker.stack_limit = ti_stack_limit();
    return caller;
}

TiWorker *ti_caller_enter(void) {
    Caller *caller = own;
    if (!caller) {
        caller = own = claim();
        pthread_setspecific(owner_key, caller);
    }
    while (caller && TI_PEEK(caller->activity) == RUNNING) {
        if (!caller->nested) caller->nested = claim();
        caller = caller->nested;
    }
    if (!caller) return NULL;
    TI_POKE(caller->worker.attention, 0);
    TI_POKE(caller->activity, RUNNING);
    if (!TI_PEEK(ticker_awake)) wake_ticker();
    return &caller->worker;
}

void ti_caller_leave(TiWorker *worker) { TI_POKE(((Caller *)worker)->activity, RAN); }
