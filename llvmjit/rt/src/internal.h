/* What the files of the runtime share among themselves. */
#ifndef TI_INTERNAL_H
#define TI_INTERNAL_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <linux/futex.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../abi.h"

#pragma GCC visibility push(hidden)

#define TI_LOAD(x) __atomic_load_n(&(x), __ATOMIC_SEQ_CST)
#define TI_STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_SEQ_CST)
#define TI_PEEK(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define TI_POKE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define TI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TI_MAX(a, b) ((a) > (b) ? (a) : (b))

enum { TI_MAX_THREADS = 256, TI_CACHE_LINE = 128 /* lines are fetched in pairs */ };

/* One launch in progress. */
typedef struct TiRun {
    TiLaunch *launch;
    TiWorker *caller;
    int32_t status;
    int32_t helpers; /* pool threads that may be working for it */
    bool released;
    uint64_t host_flags;
    pthread_mutex_t print_lock;
    uint64_t *prints;
    size_t print_words, print_room;
    int64_t task_number; /* of the last task that it ran on the pool */
    struct TiRoster *rosters;
} TiRun;

/* launch.c */
void ti_worker_join(TiWorker *worker, TiRun *run);
bool ti_stop(TiRun *run, TiStatus status);
void ti_release(TiRun *run);
int32_t ti_poll(TiWorker *worker);
char *ti_stack_limit(void);

/* callers.c: the workers of launching threads, which a ticker asks to poll. Null if there is no memory. */
TiWorker *ti_caller_enter(void);
void ti_caller_leave(TiWorker *worker);
bool ti_start_thread(void *(*main)(void *), void *argument);

/* pool.c. One launch at a time holds the pool; ti_pool_acquire returns how many threads it gets, its own
 * included, and 1 means that it does not hold it. */
typedef void (*TiJob)(void *argument, int thread, TiWorker *worker);
int ti_pool_acquire(int threads);
void ti_pool_release(void);
/* Runs job here as thread 0, and on each other thread that wakes before that returns. */
void ti_pool_run(TiRun *run, int threads, TiJob job, void *argument);
void ti_pool_alert(int helpers);

/* growing.c */
int32_t ti_grow(TiWorker *worker, int64_t number, int64_t bytes, TiExtent *extent);
void ti_free_arrays(TiWorker *worker);

/* task.c */
int32_t ti_run_task(TiWorker *worker, const TiTask *task);

/* sparse.c */
void ti_sparse_join(TiWorker *worker);
void ti_rosters_free(TiRun *run);

/* copies.c: each pool thread's private copies of the scatter targets. Only while the pool is held. */
bool ti_copies_open(int thread, const TiTask *task, TiWorker *worker);
void ti_copies_merge(TiRun *run, int threads, const TiTask *task);
void ti_copies_free(int thread);
void ti_copies_forget(void);

static inline void ti_futex_wait(int32_t *word, int32_t expected, long milliseconds) {
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, milliseconds ? &limit : NULL, NULL, 0);
}

static inline void ti_futex_wake(int32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0); }

#if defined(__x86_64__)
static inline uint64_t ti_cycles(void) { return __builtin_ia32_rdtsc(); }
static inline void ti_pause(void) { __builtin_ia32_pause(); }
static inline uint64_t ti_float_flags(void) { return __builtin_ia32_stmxcsr(); }
static inline void ti_set_float_flags(uint64_t flags) { __builtin_ia32_ldmxcsr((unsigned)flags); }
/* Round to nearest, no traps, denormals flushed; the status bits stay, since changing them is slow. */
static inline uint64_t ti_kernel_flags(uint64_t host) { return 0x9FC0 | (host & 0x3F); }
#elif defined(__aarch64__)
static inline uint64_t ti_cycles(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 3 * ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
}
static inline void ti_pause(void) { __asm__ volatile("yield"); }
static inline uint64_t ti_float_flags(void) {
    uint64_t flags;
    __asm__ volatile("mrs %0, fpcr" : "=r"(flags));
    return flags;
}
static inline void ti_set_float_flags(uint64_t flags) { __asm__ volatile("msr fpcr, %0" : : "r"(flags)); }
static inline uint64_t ti_kernel_flags(uint64_t host) { return (void)host, 1 << 24; }
#else
#error "the runtime supports x86-64 and AArch64"
#endif

#pragma GCC visibility pop

#endif
