// Executable: hands a kernel to the runtime, serves Python while it runs, and turns the outcome into an object.
#include "launch.h"
#include "processor.h"

#include "system.h"

bool observing;
static uint64_t random_seed, random_launches;
static _Thread_local double last_duration;
static _Thread_local bool must_replay;

typedef struct {
    TiLaunch launch;
    Executable *executable;
    PyThreadState *parked; // set while the GIL is released
    bool raised;
} Call;

static void release_gil(TiLaunch *launch) { ((Call *)launch)->parked = PyEval_SaveThread(); }

static bool show_prints(Call *call, const uint64_t *prints, size_t words) {
    uint64_t start = ti_nanoseconds();
    PyObject *done = PyObject_CallMethod(call->executable->reporter, "show_prints", "y#", (const char *)prints,
                                         (Py_ssize_t)(words * sizeof *prints));
    Py_XDECREF(done);
    call->launch.printing += ti_nanoseconds() - start;
    return done != NULL;
}

static int serve(TiLaunch *launch, const uint64_t *prints, size_t words) {
    Call *call = (Call *)launch;
    if (call->raised) return 1;
    // Only the main thread runs signal handlers, so the others need not wait for the GIL.
    if (words == 0 && !is_main_thread()) return Py_IsFinalizing();
    if (!begin_visit()) return 1;
    if (call->parked) PyEval_RestoreThread(call->parked);
    call->raised = (words > 0 && !show_prints(call, prints, words)) || PyErr_CheckSignals() < 0;
    if (call->parked) call->parked = PyEval_SaveThread();
    end_visit();
    return call->raised;
}

static const TiHost python_host = {release_gil, serve};

static uint64_t choose_stream(PyObject *last_stream, bool replays) {
    uint64_t *last = (uint64_t *)PyByteArray_AS_STRING(last_stream);
    if (!replays && !must_replay) *last = ti_stream(random_seed, ++random_launches);
    return *last;
}

static bool show_warnings(Executable *self) {
    uint8_t *shown = self->warned + self->report_count;
    for (Py_ssize_t report = 0; report < self->report_count; report++) {
        if (shown[report] || !__atomic_load_n(&self->warned[report], __ATOMIC_RELAXED)) continue;
        shown[report] = 1;
        PyObject *done = PyObject_CallMethod(self->reporter, "show_warning", "n", report);
        if (!done) return false;
        Py_DECREF(done);
    }
    return true;
}

static PyObject *raise_failure(const Executable *self, const TiLaunch *launch) {
    if (launch->status == TI_NO_MEMORY) return PyErr_Format(PyExc_MemoryError, "The kernel ran out of memory.");
    if (launch->status == TI_INTERRUPTED) return PyErr_Format(PyExc_RuntimeError, "The interpreter is shutting down.");
    if (launch->status == TI_FORKED)
        return PyErr_Format(PyExc_RuntimeError, "The process forked while this kernel ran, and the child lacks its threads.");
    PyObject *error = PyObject_CallMethod(self->reporter, "failure", "iy#", launch->report,
                                          (const char *)launch->values, (Py_ssize_t)sizeof launch->values);
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

static PyObject *box(Result result, const uint64_t *slots) {
    union {
        uint64_t bits;
        double number;
    } value = {slots[result.slot]};
    if (result.kind == 'f') return PyFloat_FromDouble(value.number);
    return result.kind == 'i' ? PyLong_FromLongLong((int64_t)value.bits) : PyLong_FromUnsignedLongLong(value.bits);
}

static PyObject *collect_results(const Executable *self, const uint64_t *slots) {
    if (self->pack_results == Py_None) return self->result_count ? box(self->results[0], slots) : Py_NewRef(Py_None);
    PyObject *scalars = PyTuple_New(self->result_count);
    for (Py_ssize_t i = 0; scalars && i < self->result_count; i++) {
        PyObject *scalar = box(self->results[i], slots);
        if (scalar) PyTuple_SET_ITEM(scalars, i, scalar);
        else Py_CLEAR(scalars);
    }
    PyObject *packed = scalars ? PyObject_CallOneArg(self->pack_results, scalars) : NULL;
    Py_XDECREF(scalars);
    return packed;
}

static PyObject *launch(Executable *self, uint64_t *slots) {
    // Set field by field: an initialiser would also clear the failure values, on every call.
    Call call;
    call.launch.body = self->body;
    call.launch.loops = self->loops;
    call.launch.slots = slots;
    call.launch.warned = self->warned;
    call.launch.host = &python_host;
    call.launch.footprints = self->footprints;
    call.launch.footprint_count = self->footprint_count;
    call.launch.threads = self->threads;
    call.executable = self;
    call.parked = NULL;
    call.raised = false;
    if (self->stream_slot >= 0) slots[self->stream_slot] = choose_stream(self->last_stream, self->replays);

    bool timed = observing;
    uint64_t start = timed ? ti_nanoseconds() : 0;
    TiStatus status = ti_launch(&call.launch);
    if (timed) last_duration = (double)(ti_nanoseconds() - start - call.launch.printing) * 1e-9;
    if (call.parked) PyEval_RestoreThread(call.parked);

    if (call.raised) return NULL;
    if (status != TI_OK) return raise_failure(self, &call.launch);
    if (call.launch.any_warning && !show_warnings(self)) return NULL;
    return collect_results(self, slots);
}

static uint64_t cycles_of(const Executable *self, Py_ssize_t loop) {
    return __atomic_load_n(&self->loops[loop].cycles, __ATOMIC_RELAXED);
}

static bool wake_tuner(Executable *self, const Executable *ran) {
    uint64_t spent = 0;
    for (Py_ssize_t loop = 0; loop < ran->loop_count; loop++) spent += cycles_of(ran, loop);
    if (spent < self->alarm) return true;
    PyObject *tuner = self->tuner;
    self->tuner = NULL;
    PyObject *done = PyObject_CallNoArgs(tuner);
    Py_DECREF(tuner);
    Py_XDECREF(done);
    return done != NULL;
}

PyObject *run_executable(Executable *self, uint64_t *slots) {
    if (!self->stand_in && !self->tuner) return launch(self, slots);
    // Another thread may replace the stand-in while this one runs it.
    Executable *running = (Executable *)Py_NewRef((PyObject *)(self->stand_in ? self->stand_in : self));
    PyObject *result = launch(running, slots);
    if (result && self->tuner && !wake_tuner(self, running)) Py_CLEAR(result);
    Py_DECREF(running);
    return result;
}

static PyObject *redirect(Executable *self, PyObject *arguments) {
    PyObject *stand_in, *tuner, *old[] = {(PyObject *)self->stand_in, self->tuner};
    unsigned long long alarm;
    if (!PyArg_ParseTuple(arguments, "OOK", &stand_in, &tuner, &alarm)) return NULL;
    if (stand_in != Py_None && Py_TYPE(stand_in) != Py_TYPE((PyObject *)self))
        return PyErr_Format(PyExc_TypeError, "expected an executable or None");
    self->stand_in = stand_in == Py_None ? NULL : (Executable *)Py_NewRef(stand_in);
    self->tuner = tuner == Py_None ? NULL : Py_NewRef(tuner);
    self->alarm = alarm;
    Py_XDECREF(old[0]);
    Py_XDECREF(old[1]);
    Py_RETURN_NONE;
}

static PyObject *loop_cycles(Executable *self, PyObject *unused) {
    PyObject *list = PyList_New(self->loop_count);
    for (Py_ssize_t loop = 0; list && loop < self->loop_count; loop++) {
        PyObject *cycles = PyLong_FromUnsignedLongLong(cycles_of(self, loop));
        if (!cycles || PyList_SetItem(list, loop, cycles) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *run(Executable *self, PyObject *filled) {
    if (!PyByteArray_Check(filled) || PyByteArray_GET_SIZE(filled) != self->slot_count * 8)
        return PyErr_Format(PyExc_ValueError, "expected a bytearray of %zd slots", self->slot_count);
    return run_executable(self, (uint64_t *)PyByteArray_AS_STRING(filled));
}

static bool read_tables(Executable *self, PyObject *loops, PyObject *results) {
    self->result_count = PyList_GET_SIZE(results);
    self->loop_count = PyList_GET_SIZE(loops);
    self->loops = PyMem_Calloc(self->loop_count, sizeof(TiLoop));
    self->results = PyMem_Calloc(self->result_count, sizeof(Result));
    self->warned = PyMem_Calloc(self->report_count, 2);
    if (!self->loops || !self->results || !self->warned) return PyErr_NoMemory() != NULL;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(loops); i++)
        if (!(self->loops[i].code = (TiCode)PyLong_AsVoidPtr(PyList_GET_ITEM(loops, i)))) return false;
    for (Py_ssize_t i = 0; i < self->result_count; i++) {
        int kind;
        if (!PyArg_ParseTuple(PyList_GET_ITEM(results, i), "iC", &self->results[i].slot, &kind)) return false;
        self->results[i].kind = kind;
    }
    return true;
}

static bool read_footprints(Executable *self, PyObject *footprints) {
    self->footprint_count = PyList_GET_SIZE(footprints);
    if (!(self->footprints = PyMem_Calloc(self->footprint_count, sizeof(TiFootprint)))) return PyErr_NoMemory() != NULL;
    for (int i = 0; i < self->footprint_count; i++) {
        TiFootprint *f = &self->footprints[i];
        if (!PyArg_ParseTuple(PyList_GET_ITEM(footprints, i), "LLLL(LL)", &f->slot, &f->bytes, &f->atomic, &f->rank,
                              &f->element_shape[0], &f->element_shape[1]))
            return false;
    }
    return true;
}

static PyObject *new_executable(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"body",        "loops",   "threads",      "slot_count",   "stream_slot", "replays",
                            "last_stream", "results", "pack_results", "report_count", "reporter",    "footprints", NULL};
    unsigned long long body;
    PyObject *loops, *results, *last_stream, *pack_results, *reporter, *footprints;
    Executable *self = (Executable *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "KO!inipYO!OnOO!", names, &body, &PyList_Type, &loops,
                                     &self->threads, &self->slot_count, &self->stream_slot, &self->replays, &last_stream,
                                     &PyList_Type, &results, &pack_results, &self->report_count, &reporter,
                                     &PyList_Type, &footprints) ||
        !read_tables(self, loops, results) || !read_footprints(self, footprints)) {
        Py_DECREF(self);
        return NULL;
    }
    self->body = (TiCode)body;
    self->last_stream = Py_NewRef(last_stream);
    self->pack_results = Py_NewRef(pack_results);
    self->reporter = Py_NewRef(reporter);
    return (PyObject *)self;
}

static int visit_executable(Executable *self, visitproc visit, void *arg) {
    Py_VISIT(self->pack_results);
    Py_VISIT(self->reporter);
    Py_VISIT(self->stand_in);
    Py_VISIT(self->tuner);
    return 0;
}

static void free_executable(Executable *self) {
    PyObject_GC_UnTrack(self);
    if (self->weak_references) PyObject_ClearWeakRefs((PyObject *)self);
    Py_XDECREF(self->last_stream);
    Py_XDECREF(self->pack_results);
    Py_XDECREF(self->reporter);
    Py_XDECREF((PyObject *)self->stand_in);
    Py_XDECREF(self->tuner);
    PyMem_Free(self->loops);
    PyMem_Free(self->footprints);
    PyMem_Free(self->results);
    PyMem_Free(self->warned);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"run", (PyCFunction)run, METH_O, "Runs the kernel on slots that belong to this launch alone."},
    {"redirect", (PyCFunction)redirect, METH_VARARGS, "Sets the stand-in, the tuner and its alarm."},
    {"loop_cycles", (PyCFunction)loop_cycles, METH_NOARGS, "Returns the cycles that each parallel loop has taken so far."},
    {NULL},
};

PyTypeObject executable_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "taichi_go._native.Executable",
    .tp_basicsize = sizeof(Executable),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = new_executable,
    .tp_dealloc = (destructor)free_executable,
    .tp_traverse = (traverseproc)visit_executable,
    .tp_weaklistoffset = offsetof(Executable, weak_references),
    .tp_methods = methods,
};

static PyObject *seed_random(PyObject *module, PyObject *arguments) {
    unsigned long long seed, launches = 0;
    if (!PyArg_ParseTuple(arguments, "K|K", &seed, &launches)) return NULL;
    random_seed = seed, random_launches = launches;
    Py_RETURN_NONE;
}

static PyObject *random_state(PyObject *module, PyObject *unused) {
    return Py_BuildValue("KK", (unsigned long long)random_seed, (unsigned long long)random_launches);
}

static PyObject *next_stream(PyObject *module, PyObject *last_stream) {
    if (!PyByteArray_Check(last_stream) || PyByteArray_GET_SIZE(last_stream) != 8)
        return PyErr_Format(PyExc_ValueError, "expected a bytearray of one slot");
    return PyLong_FromUnsignedLongLong(choose_stream(last_stream, false));
}

static PyObject *set_observing(PyObject *module, PyObject *flag) {
    observing = flag == Py_True;
    Py_RETURN_NONE;
}

static PyObject *set_replaying(PyObject *module, PyObject *flag) {
    must_replay = flag == Py_True;
    Py_RETURN_NONE;
}

static PyObject *get_last_duration(PyObject *module, PyObject *unused) { return PyFloat_FromDouble(last_duration); }

static PyObject *get_cycles(PyObject *module, PyObject *unused) { return PyLong_FromUnsignedLongLong(ti_cycles()); }

static PyMethodDef functions[] = {
    {"cycles", get_cycles, METH_NOARGS, "Reads the clock by which loops are timed."},
    {"seed_random", seed_random, METH_VARARGS, "Sets the seed of the random streams, and how many have been used."},
    {"random_state", random_state, METH_NOARGS, "Returns those two numbers."},
    {"next_stream", next_stream, METH_O, "Returns the random key of a launch that Python runs, and keeps it in the slot."},
    {"set_observing", set_observing, METH_O, "Says whether launches go through Dispatcher._observe, and are timed."},
    {"set_replaying", set_replaying, METH_O, "Says whether this thread's launches reuse their kernel's last stream."},
    {"last_duration", get_last_duration, METH_NOARGS, "Returns the seconds of this thread's last observed launch."},
    {NULL},
};

int add_executable(PyObject *module) {
    return PyModule_AddType(module, &executable_type) < 0 ? -1 : PyModule_AddFunctions(module, functions);
}
