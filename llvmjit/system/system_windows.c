/* The system layer for Windows 10 and later. */
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#define WIN32_LEAN_AND_MEAN
#include "system.h"

#include <process.h>
#include <stdlib.h>
#include <windows.h>

typedef struct {
    TiRoutine routine;
    void *argument;
} Call;

static Call *new_call(TiRoutine routine, void *argument) {
    Call *call = malloc(sizeof *call);
    if (call) *call = (Call){routine, argument};
    return call;
}

static void WINAPI make_call(void *owned) {
    Call call = *(Call *)owned;
    free(owned);
    call.routine(call.argument);
}

static unsigned WINAPI begin_thread(void *call) { return make_call(call), 0; }

/* Ctrl-C comes on a thread of its own, so there is nothing to block. */
static HANDLE create_thread(TiRoutine main, void *argument, size_t stack_bytes) {
    Call *call = new_call(main, argument);
    if (!call) return NULL;
    uintptr_t thread = _beginthreadex(NULL, (unsigned)stack_bytes, begin_thread, call, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread) free(call);
    return (HANDLE)thread;
}

bool ti_thread_start(TiRoutine main, void *argument, size_t stack_bytes) {
    HANDLE thread = create_thread(main, argument, stack_bytes);
    if (thread) CloseHandle(thread);
    return thread != NULL;
}

bool ti_thread_run(TiRoutine main, void *argument, size_t stack_bytes) {
    HANDLE thread = create_thread(main, argument, stack_bytes);
    if (thread) WaitForSingleObject(thread, INFINITE), CloseHandle(thread);
    return thread != NULL;
}

void ti_thread_yield(void) { SwitchToThread(); }

/* Unlike a thread's local storage, a fibre's has a destructor. */
static DWORD exit_slot;

static BOOL WINAPI create_exit_slot(INIT_ONCE *once, void *parameter, void **context) {
    (void)once, (void)parameter, (void)context;
    return (exit_slot = FlsAlloc(make_call)) != FLS_OUT_OF_INDEXES;
}

void ti_on_thread_exit(TiRoutine routine, void *argument) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    if (!InitOnceExecuteOnce(&once, create_exit_slot, NULL, NULL)) return;
    void *replaced = FlsGetValue(exit_slot);
    FlsSetValue(exit_slot, new_call(routine, argument));
    free(replaced);
}

void ti_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
}

bool ti_stack_bounds(char **low, char **high) {
    ULONG_PTR from, to;
    GetCurrentThreadStackLimits(&from, &to);
    *low = (char *)from, *high = (char *)to;
    return true;
}

void ti_wait(int32_t *word, int32_t expected, int32_t milliseconds) {
    WaitOnAddress(word, &expected, sizeof expected, milliseconds == TI_FOR_EVER ? INFINITE : (DWORD)milliseconds);
}

void ti_wake_all(int32_t *word) { WakeByAddressAll(word); }

void ti_sleep(int32_t microseconds) { Sleep((DWORD)(microseconds + 999) / 1000); }

uint64_t ti_nanoseconds(void) {
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)now.QuadPart, each_second = (uint64_t)frequency.QuadPart;
    return ticks / each_second * 1000000000 + ticks % each_second * 1000000000 / each_second;
}

void *ti_memory_reserve(size_t bytes) { return VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_READWRITE); }

bool ti_memory_commit(void *start, size_t bytes) { return !bytes || VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE); }

bool ti_commits_are_free(void) { return false; }

void ti_memory_release(void *start, size_t bytes) { (void)bytes, VirtualFree(start, 0, MEM_RELEASE); }

/* Pages can be zeroed only by taking them away and committing them again, and a racing thread would fault in between. */
bool ti_memory_discard(void *start, size_t bytes) { return (void)start, (void)bytes, false; }

void ti_memory_expect(void *start, size_t bytes, TiUse use) { (void)start, (void)bytes, (void)use; }

size_t ti_page_bytes(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

int64_t ti_machine_bytes(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? (int64_t)status.ullTotalPhys : INT64_MAX;
}

/* What is left to commit is no limit, since the paging file grows. */
TiRoom ti_room(void) { return (TiRoom){INT64_MAX, INT64_MAX}; }

enum { PATH_UNITS = 1024 };

/* Names and messages are in UTF-8. */
static const char *narrowed(const wchar_t *wide) {
    static _Thread_local char text[3 * PATH_UNITS];
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, sizeof text, NULL, NULL) ? text : "";
}

void *ti_library_open(const char *name, const char **reason) {
    wchar_t wide[PATH_UNITS];
    bool is_named = MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, PATH_UNITS);
    /* Never from the current folder. */
    HMODULE library = is_named ? LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) : NULL;
    if (library) return library;
    DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    *reason = FormatMessageW(flags, NULL, GetLastError(), 0, wide, PATH_UNITS, NULL) ? narrowed(wide) : "it does not load";
    return NULL;
}

void *ti_library_symbol(void *library, const char *name) { return (void *)GetProcAddress(library, name); }

const char *ti_library_path(const void *address) {
    HMODULE library;
    wchar_t wide[PATH_UNITS];
    DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    return GetModuleHandleExW(flags, address, &library) && GetModuleFileNameW(library, wide, PATH_UNITS) ? narrowed(wide) : "";
}

/* Threads stay in the group of their process, which has at most 64 processors. */
int ti_usable_processors(void) {
    DWORD_PTR allowed = 0, all;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed ? __builtin_popcountll(allowed) : (int)GetActiveProcessorCount(0);
}
