// Lets code that runs without the GIL visit Python, until the interpreter is about to end.
//
// From then on Python ends any thread but the main one that asks for the GIL, wherever that thread is. The pool may be
// using its stack, so visits are turned away just before, by a function that atexit runs.
#include "native.h"

#include "atomics.h"

// A visit that takes longer is stuck, say on a full pipe, and must not keep the process from ending.
enum { LONGEST_WAIT_MILLISECONDS = 2000 };

static unsigned long main_thread;
static int32_t visitors;
static bool closed;

bool is_main_thread(void) { return PyThread_get_thread_ident() == main_thread; }

bool begin_visit(void) {
    if (is_main_thread()) return true;
    __atomic_add_fetch(&visitors, 1, __ATOMIC_SEQ_CST);
    if (!TI_LOAD(closed)) return true;
    end_visit();
    return false;
}

void end_visit(void) {
    if (!is_main_thread()) __atomic_sub_fetch(&visitors, 1, __ATOMIC_SEQ_CST);
}

static void after_fork(void) {
    main_thread = PyThread_get_thread_ident();
    visitors = 0;
}

static PyObject *set_main_thread(PyObject *module, PyObject *identifier) {
    main_thread = PyLong_AsUnsignedLong(identifier);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *end_visits(PyObject *module, PyObject *unused) {
    TI_STORE(closed, true);
    Py_BEGIN_ALLOW_THREADS
    uint64_t until = ti_nanoseconds() + LONGEST_WAIT_MILLISECONDS * 1000000ull;
    while (TI_LOAD(visitors) && ti_nanoseconds() < until) ti_sleep(200);
    Py_END_ALLOW_THREADS
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"set_main_thread", set_main_thread, METH_O, "Says which thread runs the signal handlers and ends the interpreter."},
    {"end_visits", end_visits, METH_NOARGS, "Keeps the kernels and compilations of other threads out of Python from now on."},
    {NULL},
};

int add_visits(PyObject *module) {
    ti_on_fork(NULL, NULL, after_fork);
    return PyModule_AddFunctions(module, functions);
}
