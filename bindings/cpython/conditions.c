// Checks arguments against the conditions that Go has set, and fills their slots.
#include "conditions.h"

#if PY_VERSION_HEX < 0x030B0000
#define PyFloat_Pack2 _PyFloat_Pack2
#define PyFloat_Unpack2 _PyFloat_Unpack2
#endif

static bool within(int64_t value, Range range) { return range.least <= value && value <= range.most; }

// Too great a number is left to Go.
static bool round_to_half(double *real) {
    char half[2];
    if (PyFloat_Pack2(*real, (void *)half, 1) < 0) {
        PyErr_Clear();
        return false;
    }
    *real = PyFloat_Unpack2((void *)half, 1);
    return true;
}

bool admit_number(const NumberCondition *condition, PyObject *number, uint64_t *slots) {
    int64_t integer;
    double real;
    if (!condition->float_bits) {
        if (!read_any_int(number, &integer)) return false;
        slots[condition->slot] = integer;
        return within(integer, condition->integers);
    }
    if (!read_any_float(number, &real)) return false;
    if (condition->float_bits == 32) real = (float)real;
    else if (condition->float_bits == 16 && !round_to_half(&real)) return false;
    memcpy(&slots[condition->slot], &real, sizeof real);
    return true;
}

bool admit_array(const ArrayCondition *condition, const ArrayFacts *array, uint64_t *slots, Span *spans, int position) {
    if (array->axis_count != condition->axis_count || (condition->writable && !array->writable)) return false;
    if (condition->empty) {
        spans[position] = (Span){0, 0};
        for (int axis = 0; axis < array->axis_count; axis++)
            if (!within(array->shape[axis], condition->extents[axis])) return false;
        return true;
    }
    uint64_t *own = slots + condition->slot, low_bits = own[0] = array->address, packed_stride = condition->item_bytes;
    Span span = {array->address, array->address + condition->item_bytes};
    bool packed = true;
    for (int axis = array->axis_count - 1; axis >= 0; axis--) {
        int64_t extent = array->shape[axis], stride = array->strides[axis] * array->stride_unit;
        if (!within(extent, condition->extents[axis])) return false;
        own[1 + condition->rank + axis] = stride;
        if (axis < condition->rank) {
            own[1 + axis] = extent;
            if (slots[condition->twin + 1 + axis] != (uint64_t)extent) return false;
        }
        if (extent == 1) continue;
        if (condition->stride_count && stride != condition->strides[axis]) return false;
        packed &= (uint64_t)stride == packed_stride;
        packed_stride *= extent;
        low_bits |= stride;
        *(stride < 0 ? &span.start : &span.end) += (uint64_t)stride * (extent - 1);
    }
    if (!array->address || low_bits & (condition->item_bytes - 1) || packed != condition->packed ||
        !within(span.end - span.start, condition->bytes))
        return false;
    for (const Neighbour *n = condition->neighbours; n < condition->neighbours + condition->neighbour_count; n++) {
        Span other = n->array < 0 ? n->span : spans[n->array];
        if ((span.start < other.end && other.start < span.end) != n->meets) return false;
    }
    spans[position] = span;
    return true;
}

// Reads a record as if it were keyword arguments, so a field that only one of Go and C knows is an error.
static bool read_record(PyObject *record, const char *format, char **keys, ...) {
    if (!PyDict_Check(record)) return PyErr_Format(PyExc_TypeError, "expected a record") != NULL;
    PyObject *nothing = PyTuple_New(0);
    va_list targets;
    va_start(targets, keys);
    bool read = nothing && PyArg_VaParseTupleAndKeywords(nothing, record, format, keys, targets);
    va_end(targets);
    Py_XDECREF(nothing);
    return read;
}

// Returns room for as many things as a tuple has items.
static void *room_for(PyObject *tuple, size_t size, Py_ssize_t *count) {
    void *room = PyMem_Calloc(PyTuple_GET_SIZE(tuple), size);
    if (room) *count = PyTuple_GET_SIZE(tuple);
    return room ? room : PyErr_NoMemory();
}

static bool read_number(NumberCondition *c, PyObject *record) {
    static char *keys[] = {"slot", "float_bits", "integers", NULL};
    return read_record(record, "ii(LL)", keys, &c->slot, &c->float_bits, &c->integers.least, &c->integers.most);
}

static bool read_neighbour(Neighbour *n, PyObject *record) {
    static char *keys[] = {"array", "start", "end", "meets", NULL};
    return read_record(record, "iKKp", keys, &n->array, &n->span.start, &n->span.end, &n->meets);
}

static bool read_array(ArrayCondition *c, PyObject *record) {
    static char *keys[] = {"slot",       "rank",  "twin",    "writable", "changed",    "empty", "packed",
                           "item_bytes", "bytes", "extents", "strides", "neighbours", NULL};
    PyObject *extents, *strides, *neighbours;
    if (!read_record(record, "iiippppL(LL)O!O!O!", keys, &c->slot, &c->rank, &c->twin, &c->writable, &c->changed,
                     &c->empty, &c->packed, &c->item_bytes, &c->bytes.least, &c->bytes.most,
                     &PyTuple_Type, &extents, &PyTuple_Type, &strides, &PyTuple_Type, &neighbours) ||
        !(c->neighbours = room_for(neighbours, sizeof(Neighbour), &c->neighbour_count)))
        return false;
    c->axis_count = PyTuple_GET_SIZE(extents) <= MAX_ARRAY_AXES ? PyTuple_GET_SIZE(extents) : -1; // which no array has
    c->stride_count = PyTuple_GET_SIZE(strides);
    for (Py_ssize_t axis = 0; axis < c->axis_count; axis++)
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(extents, axis), "LL", &c->extents[axis].least, &c->extents[axis].most) ||
            (axis < c->stride_count && !PyArg_Parse(PyTuple_GET_ITEM(strides, axis), "L", &c->strides[axis])))
            return false;
    for (Py_ssize_t i = 0; i < c->neighbour_count; i++)
        if (!read_neighbour(&c->neighbours[i], PyTuple_GET_ITEM(neighbours, i))) return false;
    return true;
}

bool read_conditions(Conditions *c, PyObject *route) {
    static char *keys[] = {"slots", "numbers", "arrays", NULL};
    PyObject *numbers, *arrays;
    if (!read_record(route, "y#O!O!", keys, &c->slots, &c->slot_bytes, &PyTuple_Type, &numbers, &PyTuple_Type, &arrays) ||
        !(c->numbers = room_for(numbers, sizeof(NumberCondition), &c->number_count)) ||
        !(c->arrays = room_for(arrays, sizeof(ArrayCondition), &c->array_count)))
        return false;
    for (Py_ssize_t i = 0; i < c->number_count; i++)
        if (!read_number(&c->numbers[i], PyTuple_GET_ITEM(numbers, i))) return false;
    for (Py_ssize_t i = 0; i < c->array_count; i++)
        if (!read_array(&c->arrays[i], PyTuple_GET_ITEM(arrays, i))) return false;
    return true;
}

void free_conditions(Conditions *c) {
    for (Py_ssize_t i = 0; i < c->array_count; i++) PyMem_Free(c->arrays[i].neighbours);
    PyMem_Free(c->numbers);
    PyMem_Free(c->arrays);
}
