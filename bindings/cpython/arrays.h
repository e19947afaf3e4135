// Reads the facts of an array straight from its library's structures. Neither function raises.
#pragma once

#include "conditions.h"

// The object is a NumPy array. It is declined unless its items are those of `dtype`.
bool read_numpy_array(PyObject *object, PyObject *dtype, ArrayFacts *facts);

// A DLDataType: code, bits and lanes.
typedef struct {
    uint8_t code, bits;
    uint16_t lanes;
} DLPackType;

typedef struct DLPackTensor DLPackTensor;
typedef int (*DLPackReader)(void *object, DLPackTensor *tensor);

// Returns the function of a class's `__dlpack_c_exchange_api__` that describes an object, or NULL if there is none.
DLPackReader find_dlpack_reader(PyObject *capsule);

// The object is declined unless it is in main memory and has this type. Its facts last until Python next runs.
bool read_dlpack_array(PyObject *object, DLPackReader read, DLPackType type, ArrayFacts *facts);
