// Route: the shortcut from one pattern of arguments to one Executable.
//
// It takes only arguments whose conversion is obvious and cannot fail, and never raises: whatever it declines goes
// to the launch context in Go, which holds the rules.
#include "launch.h"
#include "pattern.h"

enum { MAX_ARRAYS = 32, MAX_ELEMENT_AXES = 2 };

// The leading fields of NumPy's array and dtype, which its ABI fixes. Reading them is several times cheaper than
// the buffer protocol, and needs no NumPy at build time.
typedef struct {
    PyObject_HEAD
    PyObject *scalar_class;
    char kind, type, byte_order;
} NumpyDtype;

typedef struct {
    PyObject_HEAD
    char *data;
    int ndim;
    Py_ssize_t *shape, *strides;
    PyObject *base;
    NumpyDtype *dtype;
    int flags;
} NumpyArray;

enum { NUMPY_CONTIGUOUS = 0x1, NUMPY_ALIGNED = 0x100, NUMPY_WRITABLE = 0x400 };

typedef struct {
    uint64_t start, end;
    bool written;
} Region;

typedef struct {
    int slot, written;
} ArraySlot;

// How to take one argument. The objects that it names are kept alive by Route.description.
typedef struct {
    int role;               // 't' for a template, 's' a scalar, 'm' a vector or matrix, 'a' an array
    Pattern pattern;        // of a template
    int slot, kind, bits;   // of the scalar, or of a matrix's first
    PyObject *holder_class; // the class of matrix or ti.ndarray that wraps a NumPy array, or of that array itself

    // Of a matrix, or of an array's elements.
    PyObject *element_tuple;
    int element_rank;
    Py_ssize_t element_shape[MAX_ELEMENT_AXES];

    // Of an array. A gradient's slot is -1 if there is none.
    ArraySlot data, grad;
    int rank;
    Py_ssize_t compact_bytes, short_extent;
    PyObject *scalar_class;
} Matcher;

typedef struct {
    PyObject_HEAD
    PyObject *description;
    Executable *executable;
    const char *initial_slots;
    Py_ssize_t matcher_count, tree_count;
    Matcher *matchers;
    Region *trees;
} Route;

// One attempt to take a route. It holds a reference to each array.
typedef struct {
    const Route *route;
    uint64_t *slots;
    int array_count;
    PyObject *arrays[MAX_ARRAYS];
    Region regions[MAX_ARRAYS];
} Filling;

static PyTypeObject *numpy_array;
static PyObject *array_name, *element_shape_name, *entries_name, *grad_name, *to_list_name;

static bool fill_scalar(const Matcher *matcher, PyObject *argument, uint64_t *slot) {
    if (matcher->kind == 'f') {
        double number;
        if (matcher->bits < 32 || !read_any_float(argument, &number)) return false;
        if (matcher->bits == 32) number = (float)number;
        memcpy(slot, &number, sizeof number);
        return true;
    }
    int64_t integer;
    if (!read_any_int(argument, &integer)) return false;
    *slot = integer;
    return int_fits(integer, matcher->bits, matcher->kind == 'i');
}

// Returns a new reference, or NULL with no exception.
static PyObject *attribute(PyObject *owner, PyObject *name) {
    PyObject *value = PyObject_GetAttr(owner, name);
    if (!value) PyErr_Clear();
    return value;
}

static bool fill_entries(const Matcher *matcher, PyObject *entries, int axis, uint64_t **slot) {
    if (axis == matcher->element_rank) return fill_scalar(matcher, entries, (*slot)++);
    if (!PyList_CheckExact(entries) && !PyTuple_CheckExact(entries)) return false;
    for (Py_ssize_t i = 0; i < matcher->element_shape[axis]; i++)
        if (PySequence_Fast_GET_SIZE(entries) != matcher->element_shape[axis] ||
            !fill_entries(matcher, PySequence_Fast_GET_ITEM(entries, i), axis + 1, slot))
            return false;
    return true;
}

static bool fill_matrix(const Matcher *matcher, PyObject *argument, uint64_t *slot) {
    bool is_held = (PyObject *)Py_TYPE(argument) == matcher->holder_class;
    PyObject *entries = is_held ? attribute(argument, entries_name) : Py_NewRef(argument);
    if (entries && Py_IS_TYPE(entries, numpy_array) && PyObject_Length(entries) == matcher->element_shape[0])
        Py_SETREF(entries, PyObject_CallMethodNoArgs(entries, to_list_name));
    PyErr_Clear();
    bool fits = entries && fill_entries(matcher, entries, 0, &slot);
    Py_XDECREF(entries);
    return fits;
}

static bool conflicts(Region region, const Region *others, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        if ((region.written || others[i].written) && region.start < others[i].end && others[i].start < region.end)
            return true;
    return false;
}

// Code is specialised for short extents, and 0 stands for all others.
static Py_ssize_t specialised(const Matcher *matcher, Py_ssize_t extent) {
    return extent <= matcher->short_extent ? extent : 0;
}

// It takes over the reference to the object, which may be NULL.
static bool fill_numpy(const Matcher *matcher, ArraySlot target, PyObject *object, Filling *filling) {
    if (!object || filling->array_count == MAX_ARRAYS) {
        Py_XDECREF(object);
        return false;
    }
    int position = filling->array_count++, rank = matcher->rank;
    filling->arrays[position] = object;
    if (!PyObject_TypeCheck(object, numpy_array)) return false;

    const NumpyArray *array = (NumpyArray *)object;
    int flags = NUMPY_CONTIGUOUS | NUMPY_ALIGNED | (target.written ? NUMPY_WRITABLE : 0);
    if ((array->flags & flags) != flags || array->ndim != rank + matcher->element_rank ||
        array->dtype->scalar_class != matcher->scalar_class || array->dtype->byte_order == '>')
        return false;

    uint64_t *slots = filling->slots + target.slot;
    // The slots still hold the extents of the call that made the route.
    for (int axis = 1; axis < rank; axis++)
        if (specialised(matcher, array->shape[axis]) != specialised(matcher, slots[1 + axis])) return false;
    Py_ssize_t bytes = (matcher->bits + 7) / 8;
    slots[0] = (uintptr_t)array->data;
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        if (axis < rank) slots[1 + axis] = array->shape[axis];
        else if (array->shape[axis] != matcher->element_shape[axis - rank]) return false;
        slots[1 + rank + axis] = bytes;
        bytes *= array->shape[axis];
    }
    Region region = filling->regions[position] = (Region){slots[0], slots[0] + bytes, target.written};
    return bytes > 0 && bytes < matcher->compact_bytes && !conflicts(region, filling->regions, position) &&
           !conflicts(region, filling->route->trees, filling->route->tree_count);
}

static bool fill_ndarray(const Matcher *matcher, ArraySlot target, PyObject *holder, Filling *filling) {
    if ((PyObject *)Py_TYPE(holder) != matcher->holder_class) return false;
    PyObject *element_shape = attribute(holder, element_shape_name);
    bool fits = element_shape && PyObject_RichCompareBool(matcher->element_tuple, element_shape, Py_EQ) > 0;
    Py_XDECREF(element_shape);
    return fits && fill_numpy(matcher, target, attribute(holder, array_name), filling);
}

static bool fill_array(const Matcher *matcher, PyObject *argument, Filling *filling) {
    if (PyType_IsSubtype((PyTypeObject *)matcher->holder_class, numpy_array))
        return (PyObject *)Py_TYPE(argument) == matcher->holder_class &&
               fill_numpy(matcher, matcher->data, Py_NewRef(argument), filling);
    if (!fill_ndarray(matcher, matcher->data, argument, filling)) return false;
    PyObject *grad = attribute(argument, grad_name);
    const uint64_t *extents = filling->slots + 1;
    bool fits = matcher->grad.slot < 0
                    ? grad == Py_None
                    : grad && fill_ndarray(matcher, matcher->grad, grad, filling) &&
                          !memcmp(extents + matcher->data.slot, extents + matcher->grad.slot, matcher->rank * sizeof *extents);
    Py_XDECREF(grad);
    return fits;
}

static bool fill_slots(PyObject *const *arguments, Filling *filling) {
    const Route *route = filling->route;
    memcpy(filling->slots, route->initial_slots, route->executable->slot_count * sizeof *filling->slots);
    for (Py_ssize_t i = 0; i < route->matcher_count; i++) {
        const Matcher *matcher = &route->matchers[i];
        if (matcher->role == 's' && !fill_scalar(matcher, arguments[i], filling->slots + matcher->slot)) return false;
        if (matcher->role == 'm' && !fill_matrix(matcher, arguments[i], filling->slots + matcher->slot)) return false;
        if (matcher->role == 'a' && !fill_array(matcher, arguments[i], filling)) return false;
    }
    return true;
}

bool try_route(PyObject *object, PyObject *const *arguments, Py_ssize_t count, PyObject **result) {
    Route *route = (Route *)object;
    if (count != route->matcher_count) return false;
    // The reference pins the code and the fields, even if another thread resets the runtime meanwhile.
    Py_INCREF(route);
    for (Py_ssize_t i = 0; i < count; i++)
        if (route->matchers[i].role == 't' && !fits(&route->matchers[i].pattern, arguments[i])) return Py_DECREF(route), false;

    uint64_t stack_slots[STACK_SLOTS], *slots = stack_slots;
    if (route->executable->slot_count > STACK_SLOTS && !(slots = PyMem_New(uint64_t, route->executable->slot_count)))
        return Py_DECREF(route), false;
    Filling filling;
    filling.route = route;
    filling.slots = slots;
    filling.array_count = 0;
    bool fits = fill_slots(arguments, &filling);
    if (fits && result) *result = run_executable(route->executable, slots);
    Py_DECREF(route);
    for (int i = 0; i < filling.array_count; i++) Py_DECREF(filling.arrays[i]);
    if (slots != stack_slots) PyMem_Free(slots);
    return fits;
}

static bool read_matcher(Matcher *m, PyObject *tagged) {
    PyObject *fields;
    if (!PyArg_ParseTuple(tagged, "CO", &m->role, &fields)) return false;
    if (m->role == 't') return read_pattern(&m->pattern, fields);
    if (m->role == 's') return PyArg_ParseTuple(fields, "iCi", &m->slot, &m->kind, &m->bits);
    bool read = m->role == 'm'
                    ? PyArg_ParseTuple(fields, "iCiOO", &m->slot, &m->kind, &m->bits, &m->element_tuple, &m->holder_class)
                    : PyArg_ParseTuple(fields, "(ip)(ip)iOinnOO", &m->data.slot, &m->data.written, &m->grad.slot,
                                       &m->grad.written, &m->bits, &m->scalar_class, &m->rank, &m->compact_bytes,
                                       &m->short_extent, &m->element_tuple, &m->holder_class);
    if (!read || !PyArg_ParseTuple(m->element_tuple, "|nn", &m->element_shape[0], &m->element_shape[1])) return false;
    m->element_rank = PyTuple_GET_SIZE(m->element_tuple);
    return true;
}

static bool read_description(Route *self) {
    PyObject *matchers, *trees, *pins;
    Py_ssize_t slot_bytes;
    if (!PyArg_ParseTuple(self->description, "O!y#O!O!O", &executable_type, &self->executable, &self->initial_slots,
                          &slot_bytes, &PyTuple_Type, &matchers, &PyTuple_Type, &trees, &pins))
        return false;
    if (slot_bytes != self->executable->slot_count * 8) return PyErr_Format(PyExc_ValueError, "wrong number of slots") != NULL;
    self->matchers = PyMem_Calloc(self->matcher_count = PyTuple_GET_SIZE(matchers), sizeof(Matcher));
    self->trees = PyMem_Calloc(self->tree_count = PyTuple_GET_SIZE(trees), sizeof(Region));
    if (!self->matchers || !self->trees) return PyErr_NoMemory() != NULL;
    for (Py_ssize_t i = 0; i < self->matcher_count; i++)
        if (!read_matcher(&self->matchers[i], PyTuple_GET_ITEM(matchers, i))) return false;
    for (Py_ssize_t i = 0; i < self->tree_count; i++) {
        unsigned long long start, size;
        int written;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(trees, i), "KKp", &start, &size, &written)) return false;
        self->trees[i] = (Region){start, start + size, written};
    }
    return true;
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
    Py_XDECREF(self->description);
    for (Py_ssize_t i = 0; self->matchers && i < self->matcher_count; i++) free_pattern(&self->matchers[i].pattern);
    PyMem_Free(self->matchers);
    PyMem_Free(self->trees);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject route_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "taichi_go._native.Route",
    .tp_doc = "Route(executable, initial_slots, matchers, trees, pins), as taichi_go._launch.routes describes them.",
    .tp_basicsize = sizeof(Route),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = new_route,
    .tp_dealloc = (destructor)free_route,
    .tp_traverse = (traverseproc)visit_route,
};

int add_route(PyObject *module) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    bool found = numpy && (numpy_array = (PyTypeObject *)PyObject_GetAttrString(numpy, "ndarray")) &&
                 (array_name = PyUnicode_InternFromString("_array")) &&
                 (element_shape_name = PyUnicode_InternFromString("_element_shape")) &&
                 (entries_name = PyUnicode_InternFromString("_entries")) &&
                 (to_list_name = PyUnicode_InternFromString("tolist")) &&
                 (grad_name = PyUnicode_InternFromString("grad"));
    Py_XDECREF(numpy);
    return found ? PyModule_AddType(module, &route_type) : -1;
}
