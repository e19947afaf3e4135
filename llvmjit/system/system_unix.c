//go:build unix

/* The part of the system layer that Linux and macOS share. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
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

void ti_sleep(int32_t microseconds) { usleep((useconds_t)microseconds); }

void *ti_memory_reserve(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* A page is committed when it is first touched. */
bool ti_memory_commit(void *start, size_t bytes) { return (void)start, (void)bytes, true; }

bool ti_commits_are_free(void) { return true; }

void ti_memory_release(void *start, size_t bytes) { munmap(start, bytes); }

size_t ti_page_bytes(void) { return (size_t)getpagesize(); }

int64_t ti_machine_bytes(void) { return (int64_t)sysconf(_SC_PHYS_PAGES) * getpagesize(); }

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
