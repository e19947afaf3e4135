// Runs an Executable for a caller in C, which may be on any thread, with or without the GIL: see codegen.Launcher.
#include "launch.h"

// No exception can cross the caller, so it goes to sys.unraisablehook.
static int launch_with_gil(Executable *executable, uint64_t *slots) {
    if (!begin_visit()) return 1;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = run_executable(executable, slots);
    if (!result) PyErr_WriteUnraisable(executable->reporter);
    Py_XDECREF(result);
    PyGILState_Release(state);
    end_visit();
    return !result;
}

static bool has_new_warning(const Executable *executable) {
    const uint8_t *warned = executable->warned, *shown = warned + executable->report_count;
    for (Py_ssize_t report = 0; report < executable->report_count; report++)
        if (__atomic_load_n(&warned[report], __ATOMIC_RELAXED) && !__atomic_load_n(&shown[report], __ATOMIC_RELAXED)) return true;
    return false;
}

// For a kernel that writes no field, prints nothing and draws no random number. If it has anything to tell Python,
// it can simply run again.
static int launch_pure(Executable *executable, uint64_t *slots) {
    TiLaunch launch;
    launch.body = executable->body, launch.loops = executable->loops, launch.warned = executable->warned;
    launch.slots = slots, launch.host = NULL, launch.footprint_count = 0, launch.threads = executable->threads;
    bool is_quiet = ti_launch(&launch) == TI_OK && !(launch.any_warning && has_new_warning(executable));
    return is_quiet ? 0 : launch_with_gil(executable, slots);
}

static PyObject *launcher(PyObject *module, PyObject *is_pure) {
    return PyLong_FromVoidPtr((void *)(is_pure == Py_True ? launch_pure : launch_with_gil));
}

static PyMethodDef functions[] = {
    {"launcher", launcher, METH_O, "Returns the address of the function that runs a kernel for C, given whether that is pure."},
    {NULL},
};

int add_callback(PyObject *module) { return PyModule_AddFunctions(module, functions); }
