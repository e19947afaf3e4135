// The layouts that the ABIs of NumPy and DLPack fix. Reading them is several times cheaper than the buffer protocol
// or a capsule, and needs neither library at build time.
#include "arrays.h"

typedef struct {
    PyObject_HEAD
    PyObject *scalar_class;
    char kind, type, byte_order;
} NumpyDtype;

typedef struct {
    PyObject_HEAD
    char *data;
    int ndim;
    int64_t *shape, *strides;
    PyObject *base;
    NumpyDtype *dtype;
    unsigned flags;
} NumpyArray;

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "NumPy's extents are read as int64_t");

// NumPy exports as read-only an array that warns when it is written, such as one from broadcast_arrays.
static const unsigned NUMPY_WRITABLE = 0x400, NUMPY_WARNS_ON_WRITE = 1u << 31;

bool read_numpy_array(PyObject *object, PyObject *dtype, ArrayFacts *facts) {
    const NumpyArray *array = (NumpyArray *)object;
    const NumpyDtype *wanted = (NumpyDtype *)dtype;
    bool writable = (array->flags & (NUMPY_WRITABLE | NUMPY_WARNS_ON_WRITE)) == NUMPY_WRITABLE;
    *facts = (ArrayFacts){(uintptr_t)array->data, writable, array->ndim, array->shape, array->strides, 1};
    return array->dtype->scalar_class == wanted->scalar_class && array->dtype->byte_order == wanted->byte_order;
}

struct DLPackTensor {
    char *data;
    int32_t device_type, device_number, ndim;
    DLPackType type;
    int64_t *shape, *strides;
    uint64_t byte_offset;
};

typedef struct {
    uint32_t major, minor;
    void *older, *allocate, *export, *import;
    DLPackReader describe;
} DLPackExchange;

enum { DLPACK_CPU = 1 };

DLPackReader find_dlpack_reader(PyObject *capsule) {
    static const char name[] = "dlpack_exchange_api";
    const DLPackExchange *exchange = PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
    return exchange && exchange->major == 1 ? exchange->describe : NULL;
}

bool read_dlpack_array(PyObject *object, DLPackReader read, DLPackType type, ArrayFacts *facts) {
    DLPackTensor tensor;
    if (read(object, &tensor) != 0) {
        PyErr_Clear();
        return false;
    }
    *facts = (ArrayFacts){(uintptr_t)tensor.data + tensor.byte_offset, true, tensor.ndim, tensor.shape, tensor.strides, type.bits / 8};
    return tensor.device_type == DLPACK_CPU && !memcmp(&tensor.type, &type, sizeof type) && (tensor.strides || !tensor.ndim);
}
