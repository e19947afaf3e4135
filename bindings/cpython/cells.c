// Cells: a base class for fields, whose [] serves plain in-range indices and plain numbers straight from memory.
// Everything else goes to the subclass's _get_item and _set_item, which hold every rule and every error.
#include "native.h"

enum { MAX_AXES = 12 };

// A scalar type as NumPy spells it: kind is 'b', 'i', 'u' or 'f'.
typedef struct {
    char kind;
    uint8_t size;
} ScalarType;

typedef struct {
    int64_t origin, extent, stride;
} Axis;

typedef struct {
    PyObject_HEAD
    uint64_t epoch;
    char *data;
    ScalarType type;
    int rank;
    Axis axes[MAX_AXES];
} Cells;

static PyObject *get_item_name, *set_item_name;

static bool step(const Axis *axis, PyObject *index, char **address) {
    int64_t position;
    if (!read_any_int(index, &position)) return false;
    uint64_t distance = (uint64_t)position - (uint64_t)axis->origin;
    if (distance >= (uint64_t)axis->extent) return false;
    *address += (int64_t)distance * axis->stride;
    return true;
}

static char *locate(const Cells *self, PyObject *key) {
    if (self->epoch != route_epoch) return NULL;
    char *address = self->data;
    if (key == Py_None) return self->rank == 0 ? address : NULL;
    if (!PyTuple_CheckExact(key)) return self->rank == 1 && step(self->axes, key, &address) ? address : NULL;
    if (PyTuple_GET_SIZE(key) != self->rank) return NULL;
    for (int axis = 0; axis < self->rank; axis++)
        if (!step(&self->axes[axis], PyTuple_GET_ITEM(key, axis), &address)) return NULL;
    return address;
}

static PyObject *get_item(Cells *self, PyObject *key) {
    const char *cell = locate(self, key);
    if (!cell) return PyObject_CallMethodOneArg((PyObject *)self, get_item_name, key);
    if (self->type.kind == 'f') return PyFloat_FromDouble(self->type.size == 4 ? *(float *)cell : *(double *)cell);
    bool is_signed = self->type.kind == 'i';
    switch (self->type.size) {
    case 1: return PyLong_FromLong(is_signed ? *(int8_t *)cell : *(uint8_t *)cell);
    case 2: return PyLong_FromLong(is_signed ? *(int16_t *)cell : *(uint16_t *)cell);
    case 4: return is_signed ? PyLong_FromLong(*(int32_t *)cell) : PyLong_FromUnsignedLong(*(uint32_t *)cell);
    default: return is_signed ? PyLong_FromLongLong(*(int64_t *)cell) : PyLong_FromUnsignedLongLong(*(uint64_t *)cell);
    }
}

static bool store_float(char *cell, int size, PyObject *value) {
    double number;
    if (!read_any_float(value, &number)) return false;
    if (size == 4) *(float *)cell = (float)number;
    else *(double *)cell = number;
    return true;
}

static bool store_int(char *cell, ScalarType type, PyObject *value) {
    int64_t integer;
    if (!read_any_int(value, &integer)) return false;
    bool fits = int_fits(integer, 8 * type.size, type.kind == 'i');
    // Both supported processors are little-endian.
    if (fits) memcpy(cell, &integer, type.size);
    return fits;
}

static int set_item(Cells *self, PyObject *key, PyObject *value) {
    if (!value) {
        PyErr_Format(PyExc_TypeError, "'%s' object does not support item deletion", Py_TYPE(self)->tp_name);
        return -1;
    }
    char *cell = locate(self, key);
    if (cell && (self->type.kind == 'f' ? store_float(cell, self->type.size, value) : store_int(cell, self->type, value)))
        return 0;
    PyObject *result = PyObject_CallMethodObjArgs((PyObject *)self, set_item_name, key, value, NULL);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

// Fails for any format but a native bool, integer or float.
static bool buffer_scalar_type(const Py_buffer *buffer, ScalarType *type) {
    const char *format = buffer->format;
    if (!format || !format[0] || format[1]) return false;
    type->size = buffer->itemsize;
    switch (format[0]) {
    case '?': type->kind = 'b'; return true;
    case 'b': case 'h': case 'i': case 'l': case 'q': type->kind = 'i'; return true;
    case 'B': case 'H': case 'I': case 'L': case 'Q': type->kind = 'u'; return true;
    case 'e': case 'f': case 'd': type->kind = 'f'; return true;
    default: return false;
    }
}

static bool is_served(const Py_buffer *view, ScalarType *type) {
    return view->ndim <= MAX_AXES && buffer_scalar_type(view, type) && type->kind != 'b' &&
           !(type->kind == 'f' && type->size == 2);
}

static PyObject *bind_cells(Cells *self, PyObject *arguments) {
    PyObject *array, *origin = NULL;
    Py_buffer view;
    if (!PyArg_ParseTuple(arguments, "O|O!", &array, &PyTuple_Type, &origin)) return NULL;
    if (PyObject_GetBuffer(array, &view, PyBUF_RECORDS) < 0) return NULL;
    self->epoch = 0;
    if (is_served(&view, &self->type)) {
        self->data = view.buf;
        self->rank = view.ndim;
        for (int axis = 0; axis < view.ndim && !PyErr_Occurred(); axis++) {
            int64_t least = origin && axis < PyTuple_GET_SIZE(origin) ? PyLong_AsLongLong(PyTuple_GET_ITEM(origin, axis)) : 0;
            self->axes[axis] = (Axis){least, view.shape[axis], view.strides[axis]};
        }
        if (!PyErr_Occurred()) self->epoch = route_epoch;
    }
    PyBuffer_Release(&view);
    if (PyErr_Occurred()) return NULL;
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"_bind_cells", (PyCFunction)bind_cells, METH_VARARGS,
     "Serves [] from a view until forget_routes(). The caller keeps its memory alive until then."},
    {NULL},
};

static PyMappingMethods mapping = {.mp_subscript = (binaryfunc)get_item, .mp_ass_subscript = (objobjargproc)set_item};

static PyTypeObject cells_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "taichi_go._native.Cells",
    .tp_basicsize = sizeof(Cells),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_as_mapping = &mapping,
    .tp_methods = methods,
};

int add_cells(PyObject *module) {
    get_item_name = PyUnicode_InternFromString("_get_item");
    set_item_name = PyUnicode_InternFromString("_set_item");
    return get_item_name && set_item_name ? PyModule_AddType(module, &cells_type) : -1;
}
