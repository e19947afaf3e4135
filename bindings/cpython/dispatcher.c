// Dispatcher: the base class of kernels. A call tries the routes of recent calls, and failing that goes to the
// subclass's _launch, which may add a route.
#include "launch.h"

enum { MAX_ROUTES = 128, MAX_BOUND_ARGUMENTS = 64 };

typedef struct Dispatcher {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *routes;        // a list, or NULL
    Py_ssize_t recent;       // where to start looking: the route that last fitted
    PyObject *names;         // a tuple of the parameters' names
    PyObject *defaults;      // a tuple for the last parameters
    char is_observed;
    struct Dispatcher *next; // in the list of all that have routes
    struct Dispatcher **link;
} Dispatcher;

uint64_t route_epoch = 1;
static Dispatcher *routed;
static PyObject *launch_name, *observe_name;

static void drop_routes(Dispatcher *self) {
    if (!self->routes) return;
    if ((*self->link = self->next)) self->next->link = self->link;
    Py_CLEAR(self->routes);
}

static bool try_routes(Dispatcher *self, PyObject *const *arguments, Py_ssize_t count, PyObject **result) {
    // Trying a route may run Python code that changes the list.
    for (Py_ssize_t tried = 0, at = self->recent; self->routes && tried < PyList_GET_SIZE(self->routes); tried++, at++) {
        if (at >= PyList_GET_SIZE(self->routes)) at = 0;
        if (try_route(PyList_GET_ITEM(self->routes, at), arguments, count, result)) {
            self->recent = at;
            return true;
        }
    }
    return false;
}

// Puts keywords and defaults in their places. Names are interned, so comparing addresses finds nearly all.
static bool bind(const Dispatcher *self, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords, PyObject **bound) {
    Py_ssize_t total = PyTuple_GET_SIZE(self->names), first_default = total - PyTuple_GET_SIZE(self->defaults);
    Py_ssize_t keyword_count = keywords ? PyTuple_GET_SIZE(keywords) : 0, used = 0;
    if (count > total || total > MAX_BOUND_ARGUMENTS) return false;
    for (Py_ssize_t i = 0; i < total; i++) {
        bound[i] = i < count ? arguments[i] : NULL;
        for (Py_ssize_t k = 0; !bound[i] && k < keyword_count; k++) {
            if (PyTuple_GET_ITEM(keywords, k) != PyTuple_GET_ITEM(self->names, i)) continue;
            bound[i] = arguments[count + k];
            used++;
        }
        if (!bound[i] && i < first_default) return false;
        if (!bound[i]) bound[i] = PyTuple_GET_ITEM(self->defaults, i - first_default);
    }
    return used == keyword_count;
}

static PyObject *call_method(Dispatcher *self, PyObject *name, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords) {
    PyObject *method = PyObject_GetAttr((PyObject *)self, name);
    PyObject *result = method ? PyObject_Vectorcall(method, arguments, count, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

static PyObject *dispatch(Dispatcher *self, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords) {
    PyObject *result, *bound[MAX_BOUND_ARGUMENTS];
    if (self->routes) {
        Py_ssize_t total = PyTuple_GET_SIZE(self->names);
        bool as_given = !keywords && count == total;
        if ((as_given || bind(self, arguments, count, keywords, bound)) &&
            try_routes(self, as_given ? arguments : bound, total, &result))
            return result;
    }
    return call_method(self, launch_name, arguments, count, keywords);
}

static PyObject *call(PyObject *object, PyObject *const *arguments, size_t flagged_count, PyObject *keywords) {
    Dispatcher *self = (Dispatcher *)object;
    Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    if (observing && self->is_observed) return call_method(self, observe_name, arguments, count, keywords);
    return dispatch(self, arguments, count, keywords);
}

static PyObject *add_route_method(Dispatcher *self, PyObject *arguments) {
    PyObject *route;
    unsigned long long epoch;
    if (!PyArg_ParseTuple(arguments, "O!K", &route_type, &route, &epoch)) return NULL;
    PyObject *fresh = PyList_New(0);
    if (!fresh) return NULL;
    int failed = 0;
    if (epoch == route_epoch && self->names) {
        if (!self->routes) {
            self->routes = Py_NewRef(fresh);
            self->link = &routed;
            if ((self->next = routed)) routed->link = &self->next;
            routed = self;
        }
        Py_ssize_t size = PyList_GET_SIZE(self->routes);
        self->recent = size < MAX_ROUTES ? size : (self->recent + 1) % size;
        failed = size < MAX_ROUTES ? PyList_Append(self->routes, route)
                                   : PyList_SetItem(self->routes, self->recent, Py_NewRef(route));
    }
    Py_DECREF(fresh);
    return failed ? NULL : Py_NewRef(Py_None);
}

static PyObject *drop_routes_method(Dispatcher *self, PyObject *unused) {
    drop_routes(self);
    Py_RETURN_NONE;
}

static PyObject *new_dispatcher(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    // A class written in Python does not inherit these flags. The second lets obj.kernel(...) skip __get__.
    if (type->tp_call == PyVectorcall_Call) type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    if (type->tp_descr_get) type->tp_flags |= Py_TPFLAGS_METHOD_DESCRIPTOR;
    Dispatcher *self = (Dispatcher *)type->tp_alloc(type, 0);
    if (self) self->vectorcall = call;
    return (PyObject *)self;
}

static int init_dispatcher(Dispatcher *self, PyObject *arguments, PyObject *keywords) {
    PyObject *names, *defaults;
    int is_observed;
    if (!PyArg_ParseTuple(arguments, "O!O!p", &PyTuple_Type, &names, &PyTuple_Type, &defaults, &is_observed)) return -1;
    Py_XSETREF(self->defaults, Py_NewRef(defaults));
    Py_XSETREF(self->names, Py_NewRef(names));
    self->is_observed = is_observed;
    return 0;
}

static int visit_dispatcher(Dispatcher *self, visitproc visit, void *arg) {
    Py_VISIT(self->routes);
    Py_VISIT(self->defaults);
    return 0;
}

static int clear_dispatcher(Dispatcher *self) {
    Py_CLEAR(self->names);
    drop_routes(self);
    Py_CLEAR(self->defaults);
    return 0;
}

static void free_dispatcher(Dispatcher *self) {
    PyObject_GC_UnTrack(self);
    clear_dispatcher(self);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"_dispatch", (PyCFunction)(void (*)(void))dispatch, METH_FASTCALL | METH_KEYWORDS, "Calls the kernel unobserved."},
    {"_add_route", (PyCFunction)add_route_method, METH_VARARGS, "Keeps a route, if its epoch lasts."},
    {"_drop_routes", (PyCFunction)drop_routes_method, METH_NOARGS, "Forgets this kernel's routes."},
    {NULL},
};

static PyTypeObject dispatcher_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "taichi_go._native.Dispatcher",
    .tp_basicsize = sizeof(Dispatcher),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Dispatcher, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_new = new_dispatcher,
    .tp_init = (initproc)init_dispatcher,
    .tp_dealloc = (destructor)free_dispatcher,
    .tp_traverse = (traverseproc)visit_dispatcher,
    .tp_clear = (inquiry)clear_dispatcher,
    .tp_methods = methods,
};

static PyObject *forget_routes(PyObject *module, PyObject *unused) {
    route_epoch++;
    while (routed) drop_routes(routed);
    Py_RETURN_NONE;
}

static PyObject *get_route_epoch(PyObject *module, PyObject *unused) { return PyLong_FromUnsignedLongLong(route_epoch); }

static PyMethodDef functions[] = {
    {"forget_routes", forget_routes, METH_NOARGS, "Sends the next launch and the next element access through Python."},
    {"route_epoch", get_route_epoch, METH_NOARGS, "Returns a number that forget_routes changes."},
    {NULL},
};

int add_dispatcher(PyObject *module) {
    launch_name = PyUnicode_InternFromString("_launch");
    observe_name = PyUnicode_InternFromString("_observe");
    if (!launch_name || !observe_name || PyModule_AddType(module, &dispatcher_type) < 0) return -1;
    return PyModule_AddFunctions(module, functions);
}
