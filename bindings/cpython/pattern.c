// Holds an argument against a pattern.
#include "pattern.h"

static bool fits_dict(const Pattern *pattern, PyObject *dict) {
    PyObject *key, *value;
    Py_ssize_t position = 0;
    for (Py_ssize_t i = 0; i < pattern->count; i += 2) {
        if (!PyDict_Next(dict, &position, &key, &value)) return false;
        Py_INCREF(key), Py_INCREF(value);
        bool fit = fits(&pattern->inner[i], key) && fits(&pattern->inner[i + 1], value);
        Py_DECREF(key), Py_DECREF(value);
        if (!fit) return false;
    }
    return 2 * PyDict_GET_SIZE(dict) == pattern->count;
}

static bool fits_items(const Pattern *pattern, PyObject *items) {
    if (PyDict_Check(items)) return fits_dict(pattern, items);
    // A getter may change the list meanwhile.
    for (Py_ssize_t i = 0; i < pattern->count && Py_SIZE(items) == pattern->count; i++) {
        PyObject *item = Py_NewRef(PySequence_Fast_GET_ITEM(items, i));
        bool fit = fits(&pattern->inner[i], item);
        Py_DECREF(item);
        if (!fit) return false;
    }
    return Py_SIZE(items) == pattern->count;
}

static bool fits_parts(const Pattern *pattern, PyObject *owner) {
    for (const Pattern *inner = pattern->inner; inner < pattern->inner + pattern->count; inner++) {
        PyObject *part = PyUnicode_CheckExact(inner->getter) ? PyObject_GenericGetAttr(owner, inner->getter)
                                                             : PyObject_CallOneArg(inner->getter, owner);
        if (!part) PyErr_Clear();
        bool fit = part && fits(inner, part);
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

bool fits(const Pattern *pattern, PyObject *value) {
    double number;
    if (pattern->class && (PyObject *)Py_TYPE(value) != pattern->class) return false;
    switch (pattern->kind) {
    case SAME: return (uintptr_t)value == pattern->word;
    case EQUAL: return is_equal(pattern->value, value);
    case BITS: return read_any_float(value, &number) && !memcmp(&number, &pattern->word, sizeof number);
    case ITEMS: return fits_items(pattern, value);
    case PARTS: return fits_parts(pattern, value);
    default: return false;
    }
}

static bool read_inner(Pattern *pattern, PyObject *description) {
    PyObject *name, *inner;
    if (!PyArg_ParseTuple(description, "OOO!", &name, &pattern->class, &PyTuple_Type, &inner)) return false;
    if (!(pattern->inner = PyMem_Calloc(PyTuple_GET_SIZE(inner), sizeof(Pattern)))) return PyErr_NoMemory() != NULL;
    pattern->count = PyTuple_GET_SIZE(inner);
    for (Py_ssize_t i = 0; i < pattern->count; i++) {
        PyObject *each = PyTuple_GET_ITEM(inner, i);
        if (pattern->kind == PARTS && !PyArg_ParseTuple(each, "OO", &pattern->inner[i].getter, &each)) return false;
        if (!read_pattern(&pattern->inner[i], each)) return false;
    }
    return true;
}

bool read_pattern(Pattern *pattern, PyObject *description) {
    static const char *const names[] = {[NOTHING] = "nothing", [SAME] = "same",   [EQUAL] = "equal",
                                        [BITS] = "bits",       [ITEMS] = "items", [PARTS] = "parts"};
    PyObject *name = PyTuple_GetItem(description, 0);
    if (!name) return false;
    for (size_t kind = 0; kind < Py_ARRAY_LENGTH(names); kind++)
        if (!PyUnicode_CompareWithASCIIString(name, names[kind])) pattern->kind = kind;
    switch (pattern->kind) {
    case SAME: return PyArg_ParseTuple(description, "OK", &name, &pattern->word);
    case EQUAL: return PyArg_ParseTuple(description, "OOO", &name, &pattern->class, &pattern->value);
    case BITS: return PyArg_ParseTuple(description, "OOK", &name, &pattern->class, &pattern->word);
    case ITEMS:
    case PARTS: return read_inner(pattern, description);
    default: return true;
    }
}

void free_pattern(Pattern *pattern) {
    for (Py_ssize_t i = 0; i < pattern->count; i++) free_pattern(&pattern->inner[i]);
    PyMem_Free(pattern->inner);
}
