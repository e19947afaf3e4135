/* All that the runtime and the JIT ask of the operating system. Each system has a file system_NAME.c, to which
 * Linux and macOS add system_unix.c. They need nothing but the system's own libraries: on Windows, link with
 * -lsynchronization. No file outside this folder includes a system's headers. */
#ifndef TI_SYSTEM_H
#define TI_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Threads. Those started here get no signals from outside, which are the host's business. */

typedef void (*TiRoutine)(void *argument);

/* Both return false if no thread can be had. The second waits for its thread to end. */
bool ti_thread_start(TiRoutine main, void *argument, size_t stack_bytes);
bool ti_thread_run(TiRoutine main, void *argument, size_t stack_bytes);

void ti_thread_yield(void);

/* The processors that this process may use: at least 1. */
int ti_usable_processors(void);

/* Has a routine called when this thread ends. It replaces the last one that the thread gave. */
void ti_on_thread_exit(TiRoutine routine, void *argument);

/* Has routines, which may be null, called around each fork. A system without fork never calls them. */
void ti_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* Finds the ends of this thread's stack, which grows downwards, and returns false if they are unknown. */
bool ti_stack_bounds(char **low, char **high);

/* Waiting and clocks */

enum { TI_FOR_EVER = 0 };

/* Sleeps if the word holds `expected`, until it is woken or the time is up. It may return early. */
void ti_wait(int32_t *word, int32_t expected, int32_t milliseconds);
void ti_wake_all(int32_t *word);
void ti_sleep(int32_t microseconds);

/* From an arbitrary start, and never backwards. */
uint64_t ti_nanoseconds(void);

/* Memory */

/* Returns addresses for so many zero bytes, or null. They must be committed before they are touched, and take memory
 * only where they are touched. */
void *ti_memory_reserve(size_t bytes);
bool ti_memory_commit(void *start, size_t bytes);
void ti_memory_release(void *start, size_t bytes);

/* False if the system sets memory or swap aside for whatever is committed, touched or not. */
bool ti_commits_are_free(void);

/* A hint for a whole reservation, by which the system chooses the size of its pages. */
typedef enum { TI_USED_THROUGHOUT, TI_USED_SPARSELY } TiUse;
void ti_memory_expect(void *start, size_t bytes, TiUse use);

/* Zeroes whole pages by giving their memory back; they stay committed. Returns false if it has changed nothing. */
bool ti_memory_discard(void *start, size_t bytes);

size_t ti_page_bytes(void);
int64_t ti_machine_bytes(void);

/* The bytes that the limits of the process leave it, each INT64_MAX if there is no limit. */
typedef struct {
    int64_t addresses; /* to reserve */
    int64_t writable;  /* to reserve and commit; never more than the former */
} TiRoom;
TiRoom ti_room(void);

/* Libraries */

/* Returns null and sets `reason`, which lasts until this thread's next call, if the library cannot be loaded. */
void *ti_library_open(const char *name, const char **reason);
void *ti_library_symbol(void *library, const char *name);

/* Returns the path of the loaded library that holds an address, or "". */
const char *ti_library_path(const void *address);

#endif
