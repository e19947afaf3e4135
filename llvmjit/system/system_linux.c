/* The system layer for Linux, with system_unix.c. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "system.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool ti_stack_bounds(char **low, char **high) {
    pthread_attr_t attributes;
    void *start;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes)) return false;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    *low = start, *high = *low + size;
    return true;
}

void ti_wait(int32_t *word, int32_t expected, int32_t milliseconds) {
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, milliseconds == TI_FOR_EVER ? NULL : &limit, NULL, 0);
}

void ti_wake_all(int32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0); }

uint64_t ti_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool ti_memory_discard(void *start, size_t bytes) { return !madvise(start, bytes, MADV_DONTNEED); }

/* The kernel may lack huge pages, and then refuses. */
void ti_memory_expect(void *start, size_t bytes, TiUse use) {
    madvise(start, bytes, use == TI_USED_THROUGHOUT ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

static int64_t limit_on(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) || limit.rlim_cur > INT64_MAX ? INT64_MAX : (int64_t)limit.rlim_cur;
}

static int64_t left_of(int64_t limit, long long pages) {
    int64_t used = pages * getpagesize();
    return limit == INT64_MAX ? limit : limit > used ? limit - used : 0;
}

TiRoom ti_room(void) {
    TiRoom room = {limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA)};
    if (room.addresses == INT64_MAX && room.writable == INT64_MAX) return room;
    char text[160] = "";
    long long mapped = 0, data = 0;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        if (read(file, text, sizeof text - 1) > 0) sscanf(text, "%lld %*s %*s %*s %*s %lld", &mapped, &data);
        close(file);
    }
    room = (TiRoom){left_of(room.addresses, mapped), left_of(room.writable, data)};
    if (room.writable > room.addresses) room.writable = room.addresses;
    return room;
}

int ti_usable_processors(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    /* A container sees its own control group at the root. */
    FILE *limit = fopen("/sys/fs/cgroup/cpu.max", "re");
    long quota, period;
    if (limit && fscanf(limit, "%ld %ld", &quota, &period) == 2 && period > 0 && quota / period < count)
        count = (quota + period - 1) / period;
    if (limit) fclose(limit);
    return count > 1 ? (int)count : 1;
}
