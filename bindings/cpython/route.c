// Route: the shortcut from one pattern of arguments to one Executable.
//
// It takes only arguments whose conversion is obvious and cannot fail, and never raises: whatever it declines goes
// to the launch context in Go, which holds the rules.
#include "launch.h"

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

// The objects that a Matcher names are kept alive by Route.description.
typedef struct {
    enum { TEMPLATE, SCALAR, ARRAY } role;
    int slot;
    PyObject *pattern; // of a template
    int kind, bits;    // of a scalar
    struct {
        int rank, element_rank, written;
        Py_ssize_t element_shape[MAX_ELEMENT_AXES], compact_bytes;
        PyObject *scalar_class, *element_tuple;
        PyObject *holder_class; // the class of ti.ndarray that wraps it, or None
    } array;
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

// The arrays of one launch, with a reference to each.
typedef struct {
    int count;
    PyObject *objects[MAX_ARRAYS];
    Region regions[MAX_ARRAYS];
} Arrays;

static PyTypeObject *numpy_array;
static PyObject *array_name, *element_shape_name, *grad_name;

// A pattern is a weak reference to the argument, a tuple of patterns, or the argument's value.
static bool fits_pattern(PyObject *pattern, PyObject *argument) {
    if (PyWeakref_CheckRefExact(pattern)) return ((PyWeakReference *)pattern)->wr_object == argument && argument != Py_None;
    if (!Py_IS_TYPE(argument, Py_TYPE(pattern))) return false;
    if (PyTuple_CheckExact(pattern)) {
        if (PyTuple_GET_SIZE(pattern) != PyTuple_GET_SIZE(argument)) return false;
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(pattern); i++)
            if (!fits_pattern(PyTuple_GET_ITEM(pattern, i), PyTuple_GET_ITEM(argument, i))) return false;
        return true;
    }
    if (pattern == argument) return true;
    if (PyFloat_CheckExact(pattern))
        return !memcmp(&((PyFloatObject *)pattern)->ob_fval, &((PyFloatObject *)argument)->ob_fval, sizeof(double));
    return (PyLong_CheckExact(pattern) || PyUnicode_CheckExact(pattern)) &&
           PyObject_RichCompareBool(pattern, argument, Py_EQ) == 1;
}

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

static bool attribute_is(PyObject *owner, PyObject *name, PyObject *pattern) {
    PyObject *value = PyObject_GetAttr(owner, name);
    bool fits = value && fits_pattern(pattern, value);
    Py_XDECREF(value);
    return fits;
}

// Returns a new reference to the NumPy array that an argument is or holds.
static PyObject *unwrap_array(const Matcher *matcher, PyObject *argument) {
    if (matcher->array.holder_class == Py_None) return Py_NewRef(argument);
    if ((PyObject *)Py_TYPE(argument) != matcher->array.holder_class) return NULL;
    bool fits = attribute_is(argument, grad_name, Py_None) &&
                attribute_is(argument, element_shape_name, matcher->array.element_tuple);
    PyObject *array = fits ? PyObject_GetAttr(argument, array_name) : NULL;
    if (!array) PyErr_Clear();
    return array;
}

static bool conflicts(Region region, const Region *others, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        if ((region.written || others[i].written) && region.start < others[i].end && others[i].start < region.end)
            return true;
    return false;
}

static bool fill_array(const Route *route, const Matcher *matcher, PyObject *argument, uint64_t *slots, Arrays *arrays) {
    PyObject *object = arrays->count < MAX_ARRAYS ? unwrap_array(matcher, argument) : NULL;
    if (!object) return false;
    int position = arrays->count++, rank = matcher->array.rank;
    arrays->objects[position] = object;
    if (!PyObject_TypeCheck(object, numpy_array)) return false;

    const NumpyArray *array = (NumpyArray *)object;
    int flags = NUMPY_CONTIGUOUS | NUMPY_ALIGNED | (matcher->array.written ? NUMPY_WRITABLE : 0);
    if ((array->flags & flags) != flags || array->ndim != rank + matcher->array.element_rank ||
        array->dtype->scalar_class != matcher->array.scalar_class || array->dtype->byte_order == '>')
        return false;

    Py_ssize_t bytes = (matcher->bits + 7) / 8;
    slots[0] = (uintptr_t)array->data;
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        if (axis < rank) slots[1 + axis] = array->shape[axis];
        else if (array->shape[axis] != matcher->array.element_shape[axis - rank]) return false;
        slots[1 + rank + axis] = bytes;
        bytes *= array->shape[axis];
    }
    Region region = arrays->regions[position] = (Region){slots[0], slots[0] + bytes, matcher->array.written};
    return bytes > 0 && bytes < matcher->array.compact_bytes && !conflicts(region, arrays->regions, position) &&
           !conflicts(region, route->trees, route->tree_count);
}

static bool fill_slots(const Route *route, PyObject *const *arguments, uint64_t *slots, Arrays *arrays) {
    memcpy(slots, route->initial_slots, route->executable->slot_count * sizeof *slots);
    for (Py_ssize_t i = 0; i < route->matcher_count; i++) {
        const Matcher *matcher = &route->matchers[i];
        if (matcher->role == SCALAR && !fill_scalar(matcher, arguments[i], slots + matcher->slot)) return false;
        if (matcher->role == ARRAY && !fill_array(route, matcher, arguments[i], slots + matcher->slot, arrays)) return false;
    }
    return true;
}

bool try_route(PyObject *object, PyObject *const *arguments, Py_ssize_t count, PyObject **result) {
    Route *route = (Route *)object;
    if (count != route->matcher_count) return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (route->matchers[i].role == TEMPLATE && !fits_pattern(route->matchers[i].pattern, arguments[i])) return false;

    uint64_t stack_slots[STACK_SLOTS], *slots = stack_slots;
    if (route->executable->slot_count > STACK_SLOTS && !(slots = PyMem_New(uint64_t, route->executable->slot_count)))
        return false;
    Arrays arrays;
    arrays.count = 0;
    // The reference pins the code and the fields, even if another thread resets the runtime meanwhile.
    Py_INCREF(route);
    bool fits = fill_slots(route, arguments, slots, &arrays);
    if (fits) *result = run_executable(route->executable, slots);
    Py_DECREF(route);
    while (arrays.count > 0) Py_DECREF(arrays.objects[--arrays.count]);
    if (slots != stack_slots) PyMem_Free(slots);
    return fits;
}

// The length of a matcher's tuple tells its role.
static bool read_matcher(Matcher *matcher, PyObject *fields) {
    switch (PyTuple_Size(fields)) {
    case 1:
        matcher->role = TEMPLATE;
        return PyArg_ParseTuple(fields, "O", &matcher->pattern);
    case 3:
        matcher->role = SCALAR;
        return PyArg_ParseTuple(fields, "iCi", &matcher->slot, &matcher->kind, &matcher->bits);
    }
    matcher->role = ARRAY;
    if (!PyArg_ParseTuple(fields, "iiOiO!pnO", &matcher->slot, &matcher->bits, &matcher->array.scalar_class,
                          &matcher->array.rank, &PyTuple_Type, &matcher->array.element_tuple, &matcher->array.written,
                          &matcher->array.compact_bytes, &matcher->array.holder_class))
        return false;
    matcher->array.element_rank = PyTuple_GET_SIZE(matcher->array.element_tuple);
    Py_ssize_t *shape = matcher->array.element_shape;
    return PyArg_ParseTuple(matcher->array.element_tuple, "|nn", &shape[0], &shape[1]);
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
                 (grad_name = PyUnicode_InternFromString("grad"));
    Py_XDECREF(numpy);
    return found ? PyModule_AddType(module, &route_type) : -1;
}
