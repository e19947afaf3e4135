// What the files of the call path share. A Dispatcher tries its Routes, and a Route that fits runs its Executable.
#pragma once

#include "native.h"
#include "runtime.h"

typedef struct {
    int slot;
    char kind;
} Result;

// One variant of one kernel instance, ready to run.
typedef struct Executable {
    PyObject_HEAD
    TiCode body;
    TiLoop *loops;
    Py_ssize_t loop_count;
    int threads;
    Py_ssize_t slot_count;
    TiFootprint *footprints;
    int footprint_count;

    int stream_slot;       // -1 if the kernel draws no random numbers
    int replays;           // whether to reuse the last stream instead of starting a new one
    PyObject *last_stream; // a bytearray of 8 that a kernel shares with its derivatives

    Py_ssize_t result_count;
    Result *results;
    PyObject *pack_results; // None for no result or one scalar

    Py_ssize_t report_count;
    uint8_t *warned; // a byte for each report that guards set, then one for each that has been shown
    PyObject *reporter;

    struct Executable *stand_in; // runs in its place, if not null: the same kernel with other plans
    PyObject *tuner;             // if not null, is called once, when the loops of what runs have taken
    uint64_t alarm;              // so many cycles

    PyObject *weak_references;
} Executable;

extern PyTypeObject executable_type, route_type;

// Whether a tape or the profiler wants to see launches.
extern bool observing;

// Runs a kernel and returns its result. It writes to the slots.
PyObject *run_executable(Executable *self, uint64_t *slots);

// Tells whether the arguments fit a route. If they do it runs the route, which may raise and leave no result.
bool try_route(PyObject *route, PyObject *const *arguments, Py_ssize_t count, PyObject **result);

// Slots live on the stack unless there are more than this.
enum { STACK_SLOTS = 256 };
