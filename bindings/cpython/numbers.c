// Reads Python's and NumPy's plain numbers for the fast paths.
#include "native.h"

static PyTypeObject *numpy_integer, *numpy_floating;

static bool read_int(PyObject *object, int64_t *value) {
    if (!PyLong_CheckExact(object)) return false;
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow;
}

bool read_any_int(PyObject *object, int64_t *value) {
    if (read_int(object, value)) return true;
    if (PyBool_Check(object)) {
        *value = object == Py_True;
        return true;
    }
    if (!PyObject_TypeCheck(object, numpy_integer)) return false;
    PyObject *plain = PyNumber_Index(object);
    bool fits = plain && read_int(plain, value);
    if (!plain) PyErr_Clear();
    Py_XDECREF(plain);
    return fits;
}

bool read_any_float(PyObject *object, double *value) {
    int64_t integer;
    if (PyFloat_Check(object)) {
        *value = PyFloat_AS_DOUBLE(object);
    } else if (read_any_int(object, &integer)) {
        *value = (double)integer;
    } else if (!PyObject_TypeCheck(object, numpy_floating)) {
        return false;
    } else if ((*value = PyFloat_AsDouble(object)) == -1 && PyErr_Occurred()) {
        PyErr_Clear();
        return false;
    }
    return true;
}

int add_numbers(PyObject *module) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    bool found = numpy && (numpy_integer = (PyTypeObject *)PyObject_GetAttrString(numpy, "integer")) &&
                 (numpy_floating = (PyTypeObject *)PyObject_GetAttrString(numpy, "floating"));
    Py_XDECREF(numpy);
    return found ? 0 : -1;
}
