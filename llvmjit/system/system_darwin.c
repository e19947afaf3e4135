/* The system layer for macOS, with system_unix.c. */
#include "system.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

bool ti_stack_bounds(char **low, char **high) {
    *high = pthread_get_stackaddr_np(pthread_self());
    *low = *high - pthread_get_stacksize_np(pthread_self());
    return true;
}

/* Waiting on an address is public only from macOS 14.4 on. Here words share a few condition variables, and a thread
 * that is woken for another word returns early, as it may. */
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} Queue;

enum { QUEUES = 61 }; /* a prime, since words tend to lie a power of two apart */
static Queue queues[QUEUES];
static pid_t owner; /* the process whose queues they are, or its negative while a thread sets them up */

/* A forked child needs new queues, and may need them in a handler of the fork, before any that was given here. */
static void own_queues(void) {
    for (pid_t self = getpid(), seen; (seen = __atomic_load_n(&owner, __ATOMIC_ACQUIRE)) != self; ti_thread_yield()) {
        if (seen == -self || !__atomic_compare_exchange_n(&owner, &seen, -self, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) continue;
        for (int k = 0; k < QUEUES; k++) queues[k] = (Queue){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
        __atomic_store_n(&owner, self, __ATOMIC_RELEASE);
    }
}

static Queue *lock_queue_of(const int32_t *word) {
    own_queues();
    Queue *queue = &queues[(uintptr_t)word % QUEUES];
    pthread_mutex_lock(&queue->mutex);
    return queue;
}

void ti_wait(int32_t *word, int32_t expected, int32_t milliseconds) {
    Queue *queue = lock_queue_of(word);
    if (__atomic_load_n(word, __ATOMIC_SEQ_CST) == expected) {
        struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000};
        if (milliseconds == TI_FOR_EVER) pthread_cond_wait(&queue->changed, &queue->mutex);
        else pthread_cond_timedwait_relative_np(&queue->changed, &queue->mutex, &limit);
    }
    pthread_mutex_unlock(&queue->mutex);
}

void ti_wake_all(int32_t *word) {
    Queue *queue = lock_queue_of(word);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->mutex);
}

/* CLOCK_MONOTONIC counts only microseconds here. */
uint64_t ti_nanoseconds(void) { return clock_gettime_nsec_np(CLOCK_UPTIME_RAW); }

/* MADV_DONTNEED keeps the contents here, so the pages are replaced, in one step. */
bool ti_memory_discard(void *start, size_t bytes) {
    return mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void ti_memory_expect(void *start, size_t bytes, TiUse use) { (void)start, (void)bytes, (void)use; }

TiRoom ti_room(void) { return (TiRoom){INT64_MAX, INT64_MAX}; }

int ti_usable_processors(void) { return (int)sysconf(_SC_NPROCESSORS_ONLN); }
