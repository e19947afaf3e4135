// Route: the shortcut from one kind of call to one Executable.
//
// It knows no rule of the language. Python's patterns say where the numbers and arrays are in the arguments, and Go's
// conditions which of them will do. Whatever it declines goes to a launch context in Go.
#include "launch.h"
#include "pattern.h"

// So that a launch pays nothing for sharing its code with slots_for.
#define ALWAYS_INLINE inline __attribute__((always_inline))

typedef struct {
    Py_ssize_t position;
    Pattern pattern;
} Parameter;

typedef struct {
    PyObject_HEAD
    PyObject *description;
    Executable *executable;
    Conditions conditions;
    bool is_complete; // whether the patterns fill every slot
    // Templates come first. They fill no slot, and tell most routes of one kernel apart.
    Py_ssize_t parameter_count, template_count;
    Parameter *parameters;
} Route;

typedef PyObject *(*Use)(const Route *route, Filling *filling);

static inline bool fit_all(const Parameter *from, const Parameter *to, PyObject *const *arguments, Filling *filling) {
    for (; from < to; from++)
        if (!fits(&from->pattern, arguments[from->position], filling)) return false;
    return true;
}

static ALWAYS_INLINE bool fill_and(Use use, const Route *route, PyObject *const *arguments, PyObject **result) {
    const Parameter *others = route->parameters + route->template_count;
    if (!fit_all(route->parameters, others, arguments, NULL)) return false;
    uint64_t stack_slots[STACK_SLOTS];
    size_t bytes = route->conditions.slot_bytes;
    Filling filling;
    filling.array_count = filling.change_count = 0;
    if (!(filling.slots = bytes <= sizeof stack_slots ? stack_slots : PyMem_Malloc(bytes))) return false;
    memcpy(filling.slots, route->conditions.slots, bytes);
    bool fit = fit_all(others, route->parameters + route->parameter_count, arguments, &filling);
    if (fit) *result = use(route, &filling);
    for (int i = 0; i < filling.array_count; i++) Py_DECREF(filling.memory[i]);
    for (int i = 0; i < filling.change_count; i++) Py_DECREF(filling.changes[i].tensor);
    if (filling.slots != stack_slots) PyMem_Free(filling.slots);
    return fit;
}

static ALWAYS_INLINE bool attempt(Use use, Route *route, PyObject *const *arguments, Py_ssize_t count, PyObject **result) {
    if (count != route->parameter_count || !route->is_complete) return false;
    // The reference pins the code and the fields, even if another thread resets the runtime meanwhile.
    Py_INCREF(route);
    bool fit = fill_and(use, route, arguments, result);
    Py_DECREF(route);
    return fit;
}

// Tells the library of each tensor that the launch is about to change it.
static bool count_changes(const Filling *filling) {
    for (int i = 0; i < filling->change_count; i++) {
        PyObject *tensors = PyTuple_Pack(1, filling->changes[i].tensor);
        PyObject *done = tensors ? PyObject_CallOneArg(filling->changes[i].count, tensors) : NULL;
        Py_XDECREF(tensors);
        if (!done) return false;
        Py_DECREF(done);
    }
    return true;
}

static ALWAYS_INLINE PyObject *launch(const Route *route, Filling *filling) {
    return !filling->change_count || count_changes(filling) ? run_executable(route->executable, filling->slots) : NULL;
}

bool try_route(PyObject *route, PyObject *const *arguments, Py_ssize_t count, PyObject **result) {
    return attempt(launch, (Route *)route, arguments, count, result);
}

static PyObject *run_method(PyObject *route, PyObject *const *arguments, Py_ssize_t count) {
    PyObject *result;
    return try_route(route, arguments, count, &result) ? result : Py_NewRef(Py_NotImplemented);
}

static PyObject *copy_slots(const Route *route, Filling *filling) {
    return PyBytes_FromStringAndSize((const char *)filling->slots, route->conditions.slot_bytes);
}

static PyObject *slots_method(Route *route, PyObject *const *arguments, Py_ssize_t count) {
    PyObject *slots;
    return attempt(copy_slots, route, arguments, count, &slots) ? slots : Py_NewRef(Py_None);
}

static bool read_parameters(Route *self, PyObject *patterns) {
    Py_ssize_t count = PyTuple_GET_SIZE(patterns);
    if (!(self->parameters = PyMem_Calloc(count, sizeof(Parameter)))) return PyErr_NoMemory() != NULL;
    self->parameter_count = count;
    Reading reading = {&self->conditions};
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_ssize_t taken = reading.numbers + reading.arrays;
        self->parameters[i].position = i;
        if (!read_pattern(&self->parameters[i].pattern, PyTuple_GET_ITEM(patterns, i), &reading)) return false;
        if (reading.numbers + reading.arrays > taken) continue;
        // The others keep their order, since an array's condition speaks of those before it.
        Parameter template = self->parameters[i], *place = &self->parameters[self->template_count++];
        memmove(place + 1, place, (self->parameters + i - place) * sizeof *place);
        *place = template;
    }
    self->is_complete = reading.numbers == self->conditions.number_count && reading.arrays == self->conditions.array_count;
    return true;
}

static bool read_description(Route *self) {
    PyObject *conditions, *patterns, *pins;
    if (!PyArg_ParseTuple(self->description, "O!OO!O", &executable_type, &self->executable, &conditions, &PyTuple_Type,
                          &patterns, &pins) ||
        !read_conditions(&self->conditions, conditions))
        return false;
    if (self->conditions.slot_bytes != self->executable->slot_count * 8)
        return PyErr_Format(PyExc_ValueError, "wrong number of slots") != NULL;
    return read_parameters(self, patterns);
}

static PyObject *new_route(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    Route *self = (Route *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->description = Py_NewRef(arguments);
    if (!read_description(self)) Py_CLEAR(self);
    return (PyObject *)self;
}

static int visit_route(Route *self, visitproc visit, void *arg) {
    Py_VISIT(self->description);
    return 0;
}

static void free_route(Route *self) {
    PyObject_GC_UnTrack(self);
    for (Py_ssize_t i = 0; i < self->parameter_count; i++) free_pattern(&self->parameters[i].pattern);
    PyMem_Free(self->parameters);
    free_conditions(&self->conditions);
    Py_XDECREF(self->description);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"run", (PyCFunction)(void (*)(void))run_method, METH_FASTCALL, "Launches, or returns NotImplemented if the arguments do not fit."},
    {"slots_for", (PyCFunction)(void (*)(void))slots_method, METH_FASTCALL, "Returns the slots that a launch would get, or None."},
    {NULL},
};

PyTypeObject route_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "taichi_go._native.Route",
    .tp_doc = "Route(executable, conditions, patterns, pins): a launch.Route, a pattern for each argument, and what to hold.",
    .tp_basicsize = sizeof(Route),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = new_route,
    .tp_dealloc = (destructor)free_route,
    .tp_traverse = (traverseproc)visit_route,
    .tp_methods = methods,
};

int add_route(PyObject *module) { return PyModule_AddType(module, &route_type); }
