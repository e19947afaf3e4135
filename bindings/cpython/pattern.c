// Holds an argument against a pattern, and hands the numbers and arrays in it to their conditions.
#include "pattern.h"

static bool fits_dict(const Pattern *pattern, PyObject *dict, Filling *filling) {
    PyObject *key, *value;
    Py_ssize_t position = 0;
    for (Py_ssize_t i = 0; i < pattern->count; i += 2) {
        if (!PyDict_Next(dict, &position, &key, &value)) return false;
        Py_INCREF(key), Py_INCREF(value);
        bool fit = fits(&pattern->inner[i], key, filling) && fits(&pattern->inner[i + 1], value, filling);
        Py_DECREF(key), Py_DECREF(value);
        if (!fit) return false;
    }
    return 2 * PyDict_GET_SIZE(dict) == pattern->count;
}

static bool fits_items(const Pattern *pattern, PyObject *items, Filling *filling) {
    if (PyDict_Check(items)) return fits_dict(pattern, items, filling);
    // A getter may change the list meanwhile.
    for (Py_ssize_t i = 0; i < pattern->count && Py_SIZE(items) == pattern->count; i++) {
        PyObject *item = Py_NewRef(PySequence_Fast_GET_ITEM(items, i));
        bool fit = fits(&pattern->inner[i], item, filling);
        Py_DECREF(item);
        if (!fit) return false;
    }
    return Py_SIZE(items) == pattern->count;
}

static bool fits_parts(const Pattern *pattern, PyObject *owner, Filling *filling) {
    for (const Pattern *inner = pattern->inner; inner < pattern->inner + pattern->count; inner++) {
        PyObject *part = inner->getter == Py_None              ? Py_NewRef(owner)
                         : PyUnicode_CheckExact(inner->getter) ? PyObject_GenericGetAttr(owner, inner->getter)
                                                               : PyObject_CallOneArg(inner->getter, owner);
        if (!part) PyErr_Clear();
        bool fit = part && fits(inner, part, filling);
        Py_XDECREF(part);
        if (!fit) return false;
    }
    return true;
}

static bool is_equal(PyObject *known, PyObject *value) {
    int verdict = known == value ? 1 : PyObject_RichCompareBool(known, value, Py_EQ);
    if (verdict < 0) PyErr_Clear();
    return verdict > 0;
}

// It takes over the reference to `memory`.
static bool take_array(const Pattern *pattern, const ArrayFacts *facts, PyObject *memory, Filling *filling) {
    int position = filling->array_count++;
    filling->memory[position] = memory;
    return admit_array(pattern->array, facts, filling->slots, filling->spans, position);
}

static bool fits_numpy(const Pattern *pattern, PyObject *array, Filling *filling) {
    ArrayFacts facts;
    return read_numpy_array(array, pattern->value, &facts) && take_array(pattern, &facts, Py_NewRef(array), filling);
}

// Returns what a getter gives, or -1 if that is no size.
static Py_ssize_t ask_size(PyObject *getter, PyObject *owner) {
    PyObject *answer = PyObject_CallOneArg(getter, owner);
    Py_ssize_t size = answer ? PyLong_AsSsize_t(answer) : -1;
    Py_XDECREF(answer);
    return size;
}

static bool fits_tensor(const Pattern *pattern, PyObject *tensor, Filling *filling) {
    ArrayFacts facts;
    PyObject *storage = PyObject_CallOneArg(pattern->storage_of, tensor);
    Py_ssize_t size = storage ? ask_size(pattern->size_of, storage) : -1;
    Py_ssize_t offset = size >= 0 ? ask_size(pattern->offset_of, tensor) : -1;
    if (offset < 0 || !read_dlpack_array(tensor, pattern->read_tensor, pattern->tensor_type, &facts)) {
        PyErr_Clear();
        Py_XDECREF(storage);
        return false;
    }
    int position = filling->array_count;
    if (!take_array(pattern, &facts, storage, filling)) return false;
    if (pattern->array->changed) {
        filling->changes[filling->change_count].tensor = Py_NewRef(tensor);
        filling->changes[filling->change_count++].count = pattern->count_changes;
    }
    // A storage can be freed or shrunk under its tensor.
    uint64_t start = facts.address - offset * facts.stride_unit;
    return pattern->array->empty || (start && filling->spans[position].end <= start + size);
}

bool fits(const Pattern *pattern, PyObject *value, Filling *filling) {
    double number;
    if (pattern->class && (PyObject *)Py_TYPE(value) != pattern->class) return false;
    switch (pattern->kind) {
    case SAME: return (uintptr_t)value == pattern->word;
    case EQUAL: return is_equal(pattern->value, value);
    case BITS: return read_any_float(value, &number) && !memcmp(&number, &pattern->word, sizeof number);
    case ITEMS: return fits_items(pattern, value, filling);
    case PARTS: return fits_parts(pattern, value, filling);
    case NUMBER: return admit_number(pattern->number, value, filling->slots);
    case NUMPY: return fits_numpy(pattern, value, filling);
    case TENSOR: return fits_tensor(pattern, value, filling);
    default: return false;
    }
}

static bool read_inner(Pattern *pattern, PyObject *description, Reading *reading) {
    PyObject *name, *inner;
    if (!PyArg_ParseTuple(description, "OOO!", &name, &pattern->class, &PyTuple_Type, &inner)) return false;
    if (!(pattern->inner = PyMem_Calloc(PyTuple_GET_SIZE(inner), sizeof(Pattern)))) return PyErr_NoMemory() != NULL;
    pattern->count = PyTuple_GET_SIZE(inner);
    for (Py_ssize_t i = 0; i < pattern->count; i++) {
        PyObject *each = PyTuple_GET_ITEM(inner, i);
        if (pattern->kind == PARTS && !PyArg_ParseTuple(each, "OO", &pattern->inner[i].getter, &each)) return false;
        if (!read_pattern(&pattern->inner[i], each, reading)) return false;
    }
    return true;
}

static bool read_tensor(Pattern *p, PyObject *description) {
    PyObject *name, *exchange;
    if (!PyArg_ParseTuple(description, "OOO(bb)OOOO", &name, &p->class, &exchange, &p->tensor_type.code,
                          &p->tensor_type.bits, &p->storage_of, &p->offset_of, &p->size_of, &p->count_changes))
        return false;
    p->tensor_type.lanes = 1;
    if (!(p->read_tensor = find_dlpack_reader(exchange))) p->kind = NOTHING;
    return true;
}

// A number or an array that finds no condition left fits nothing.
static void take_condition(Pattern *pattern, Reading *reading) {
    const Conditions *all = reading->conditions;
    if (pattern->kind == NUMBER && reading->numbers < all->number_count)
        pattern->number = &all->numbers[reading->numbers++];
    else if (pattern->kind != NUMBER && reading->arrays < Py_MIN(all->array_count, MAX_ARRAYS))
        pattern->array = &all->arrays[reading->arrays++];
    else
        pattern->kind = NOTHING;
}

bool read_pattern(Pattern *pattern, PyObject *description, Reading *reading) {
    static const char *const names[] = {
        [NOTHING] = "nothing", [SAME] = "same",     [EQUAL] = "equal", [BITS] = "bits",     [ITEMS] = "items",
        [PARTS] = "parts",     [NUMBER] = "number", [NUMPY] = "numpy", [TENSOR] = "tensor",
    };
    PyObject *name = PyTuple_GetItem(description, 0);
    if (!name) return false;
    for (size_t kind = 0; kind < Py_ARRAY_LENGTH(names); kind++)
        if (!PyUnicode_CompareWithASCIIString(name, names[kind])) pattern->kind = kind;
    if (pattern->kind >= NUMBER) take_condition(pattern, reading);
    switch (pattern->kind) {
    case SAME: return PyArg_ParseTuple(description, "OK", &name, &pattern->word);
    case BITS: return PyArg_ParseTuple(description, "OOK", &name, &pattern->class, &pattern->word);
    case EQUAL:
    case NUMPY: return PyArg_ParseTuple(description, "OOO", &name, &pattern->class, &pattern->value);
    case ITEMS:
    case PARTS: return read_inner(pattern, description, reading);
    case TENSOR: return read_tensor(pattern, description);
    default: return true;
    }
}

void free_pattern(Pattern *pattern) {
    for (Py_ssize_t i = 0; i < pattern->count; i++) free_pattern(&pattern->inner[i]);
    PyMem_Free(pattern->inner);
}
