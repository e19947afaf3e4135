// Python scope's way into sparse trees. Each function takes a tree's memory and the number of one of its levels.
#include "native.h"

#include "arena.h"

typedef struct {
    Py_buffer memory;
    TiArena *arena;
    TiLevel *level;
} Tree;

static bool find_level(Tree *tree, Py_ssize_t number) {
    tree->arena = tree->memory.buf;
    if (tree->memory.len < (Py_ssize_t)sizeof(TiArena) || number < 0 || number >= tree->arena->level_count) {
        PyBuffer_Release(&tree->memory);
        PyErr_SetString(PyExc_ValueError, "the tree has no such level");
        return false;
    }
    tree->level = &tree->arena->levels[number];
    return true;
}

static bool read_index(PyObject *axes, PyObject *positions, int64_t *index) {
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(axes) && k < PyTuple_GET_SIZE(positions) && !PyErr_Occurred(); k++) {
        size_t axis = PyLong_AsSize_t(PyTuple_GET_ITEM(axes, k));
        index[axis % TI_MAX_AXES] = PyLong_AsLongLong(PyTuple_GET_ITEM(positions, k)) & INT32_MAX;
    }
    return !PyErr_Occurred();
}

static PyObject *length(PyObject *module, PyObject *arguments) {
    Tree tree;
    Py_ssize_t number;
    PyObject *axes, *positions;
    if (!PyArg_ParseTuple(arguments, "w*nO!O!", &tree.memory, &number, &PyTuple_Type, &axes, &PyTuple_Type, &positions) ||
        !find_level(&tree, number))
        return NULL;
    int64_t index[TI_MAX_AXES] = {0};
    PyObject *result = read_index(axes, positions, index) ? PyLong_FromLong(ti_arena_length(tree.arena, tree.level, index)) : NULL;
    PyBuffer_Release(&tree.memory);
    return result;
}

static PyObject *locate(PyObject *module, PyObject *arguments) {
    Tree tree;
    Py_ssize_t number;
    PyObject *axes, *positions;
    int activate;
    if (!PyArg_ParseTuple(arguments, "w*nO!O!p", &tree.memory, &number, &PyTuple_Type, &axes, &PyTuple_Type, &positions, &activate) ||
        !find_level(&tree, number))
        return NULL;
    int64_t index[TI_MAX_AXES] = {0};
    PyObject *result = NULL;
    if (read_index(axes, positions, index)) {
        char *cell = ti_arena_locate(tree.arena, tree.level, index, activate);
        result = PyLong_FromSsize_t(cell ? cell - (char *)tree.arena : -1);
    }
    PyBuffer_Release(&tree.memory);
    return result;
}

static PyObject *clear(PyObject *module, PyObject *arguments) {
    Tree tree;
    Py_ssize_t number;
    if (!PyArg_ParseTuple(arguments, "w*n", &tree.memory, &number) || !find_level(&tree, number)) return NULL;
    ti_arena_clear(tree.arena, tree.level);
    PyBuffer_Release(&tree.memory);
    Py_RETURN_NONE;
}

static PyObject *open_tree(PyObject *module, PyObject *arguments) {
    Tree tree;
    if (!PyArg_ParseTuple(arguments, "w*", &tree.memory) || !find_level(&tree, 0)) return NULL;
    bool opened = ti_arena_open(tree.arena);
    PyBuffer_Release(&tree.memory);
    return opened ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

typedef struct {
    TiVisit walk;
    Tree tree;
    uint64_t extents[TI_MAX_AXES];
    PyObject *pairs;
    Py_ssize_t count;
} Census;

static bool note_cell(TiVisit *walk, char *cell) {
    Census *census = (Census *)walk;
    uint64_t pair[2] = {(uint64_t)(cell - (char *)census->tree.arena), 0};
    for (int64_t axis = 0; axis < census->tree.level->rank; axis++) pair[1] = pair[1] * census->extents[axis] + (uint64_t)walk->index[axis];
    Py_ssize_t at = census->count++ * (Py_ssize_t)sizeof pair;
    if (at == PyByteArray_GET_SIZE(census->pairs) && PyByteArray_Resize(census->pairs, 2 * at + 4096) < 0) return false;
    memcpy(PyByteArray_AS_STRING(census->pairs) + at, pair, sizeof pair);
    return true;
}

static PyObject *cells(PyObject *module, PyObject *arguments) {
    Census census = {.walk.visit = note_cell};
    Py_ssize_t number;
    int fill_lists, unmasked = 0;
    if (!PyArg_ParseTuple(arguments, "w*np|p", &census.tree.memory, &number, &fill_lists, &unmasked) ||
        !find_level(&census.tree, number))
        return NULL;
    TiLevel *levels = census.tree.arena->levels;
    for (int axis = 0; axis < TI_MAX_AXES; axis++) {
        census.extents[axis] = 1;
        for (TiLevel *level = census.tree.level; level != levels; level = &levels[level->parent]) {
            // The levels of a list cover more than its capacity.
            if (level->kind == TI_LIST && level->list_axis == axis) census.extents[axis] *= (uint64_t)level->capacity;
            else if (!level->span) census.extents[axis] *= (uint64_t)level->sizes[axis];
        }
    }
    census.walk.fill_lists = fill_lists;
    census.walk.unmasked = unmasked;
    census.pairs = PyByteArray_FromStringAndSize(NULL, 0);
    if (census.pairs && (!ti_arena_visit(census.tree.arena, census.tree.level, &census.walk) ||
                         PyByteArray_Resize(census.pairs, census.count * 2 * (Py_ssize_t)sizeof(uint64_t)) < 0))
        Py_CLEAR(census.pairs);
    PyBuffer_Release(&census.tree.memory);
    return census.pairs || PyErr_Occurred() ? census.pairs : PyErr_NoMemory();
}

static PyMethodDef functions[] = {
    {"sparse_open", open_tree, METH_VARARGS, "Commits what a new tree, which has its table, needs of its pools."},
    {"sparse_locate", locate, METH_VARARGS,
     "Returns the offset of the cell at an index on some axes, activating it if asked, or -1 if memory has run out."},
    {"sparse_length", length, METH_VARARGS, "Returns the length of the list at an index on the other axes."},
    {"sparse_clear", clear, METH_VARARGS, "Deactivates every cell at and below a level."},
    {"sparse_cells", cells, METH_VARARGS,
     "Returns the offset and the row-major number of each active cell, as pairs of 64-bit integers."},
    {NULL},
};

int add_sparse(PyObject *module) { return PyModule_AddFunctions(module, functions); }
