/* The system layer for Linux. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool create_thread(pthread_t *thread, TiRoutine main, void *argument, size_t stack_bytes) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    /* Nothing reads the thread's result, so the routine need not leave one. */
    bool created = !pthread_create(thread, &attributes, (void *(*)(void *))(void (*)(void))main, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return created;
}

bool ti_thread_start(TiRoutine main, void *argument, size_t stack_bytes) {
    pthread_t thread;
    return create_thread(&thread, main, argument, stack_bytes) && !pthread_detach(thread);
}

bool ti_thread_run(TiRoutine main, void *argument, size_t stack_bytes) {
    pthread_t thread;
    return create_thread(&thread, main, argument, stack_bytes) && !pthread_join(thread, NULL);
}

void ti_thread_yield(void) { sched_yield(); }

static pthread_key_t exit_key;
static _Thread_local TiRoutine exit_routine;

static void exit_thread(void *argument) { exit_routine(argument); }

static void create_exit_key(void) { pthread_key_create(&exit_key, exit_thread); }

void ti_on_thread_exit(TiRoutine routine, void *argument) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    exit_routine = routine;
    pthread_setspecific(exit_key, argument);
}

void ti_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    pthread_atfork(before, in_parent, in_child);
}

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

void ti_sleep(int32_t microseconds) { usleep((useconds_t)microseconds); }

uint64_t ti_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void *ti_memory_reserve(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* Linux commits a page when it is first touched. */
bool ti_memory_commit(void *start, size_t bytes) { return (void)start, (void)bytes, true; }

void ti_memory_release(void *start, size_t bytes) { munmap(start, bytes); }

bool ti_memory_discard(void *start, size_t bytes) { return !madvise(start, bytes, MADV_DONTNEED); }

size_t ti_page_bytes(void) { return (size_t)getpagesize(); }

int64_t ti_machine_bytes(void) { return (int64_t)sysconf(_SC_PHYS_PAGES) * getpagesize(); }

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

void *ti_library_open(const char *name, const char **reason) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library) *reason = dlerror();
    return library;
}

void *ti_library_symbol(void *library, const char *name) { return dlsym(library, name); }

const char *ti_library_path(const void *address) {
    Dl_info origin;
    return dladdr(address, &origin) ? origin.dli_fname : "";
}
