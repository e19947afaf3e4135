/* One call of an exported function: checks its arguments, and launches its steps. */
#include "../rt/atomics.h"
#include "host.h"

typedef struct {
    TiLaunch launch;
    const TiVariant *variant;
} Launch;

static int32_t chosen_threads;
static uint64_t streams_used;

/* Guarded code reads from an array's address even if every index is out of range. */
static uint64_t nowhere[512];

void ti_set_threads(int threads) { TI_POKE(chosen_threads, TI_MAX(threads, 0)); }

static int32_t threads(void) {
    int32_t count = TI_PEEK(chosen_threads), unset = 0;
    if (count) return count;
    count = ti_library.threads ? ti_library.threads : ti_usable_processors();
    __atomic_compare_exchange_n(&chosen_threads, &unset, count, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return count;
}

void ti_set_seed(uint64_t seed) {
    TI_POKE(ti_library.seed, seed);
    TI_POKE(streams_used, 0);
}

static uint64_t stream_for(const TiKernel *kernel) {
    if (kernel->is_gradient) return TI_PEEK(*kernel->stream);
    uint64_t stream = ti_stream(TI_PEEK(ti_library.seed), __atomic_add_fetch(&streams_used, 1, __ATOMIC_RELAXED));
    TI_POKE(*kernel->stream, stream);
    return stream;
}

/* Works out the strides and the bytes, and returns what is wrong with the array, or null. */
static const char *take_array(const TiArray *array, uint64_t *words) {
    uint64_t *address = words + array->word, *extents = address + 1, *strides = extents + array->rank;
    int axes = array->rank;
    while (array->element_shape[axes - array->rank]) axes++;
    int64_t bytes = array->item_bytes;
    bool is_empty = false, is_too_big = false;
    for (int axis = axes; axis--;) {
        uint64_t extent = axis < array->rank ? extents[axis] : (uint64_t)array->element_shape[axis - array->rank];
        if (extent > TI_MAX_EXTENT) return "has an extent that is negative, or not below 2**31";
        strides[axis] = (uint64_t)bytes;
        is_empty |= !extent;
        is_too_big |= __builtin_mul_overflow(bytes, (int64_t)extent, &bytes);
    }
    if (is_empty) {
        memset(strides, 0, (size_t)axes * sizeof *strides);
        *address = (uintptr_t)(nowhere + sizeof nowhere / sizeof *nowhere / 2);
    } else if (is_too_big || bytes > TI_MAX_BYTES) {
        return "has extents that no memory could hold";
    } else if (!*address) {
        return "is null, but not empty";
    } else if (*address & (uint64_t)(array->item_bytes - 1)) {
        return "is not aligned to its items";
    }
    address[-1] = (uint64_t)bytes;
    return NULL;
}

static bool overlaps(const TiStep *step, const uint64_t *words) {
    for (const int32_t *pair = step->rivals; *pair; pair += 2) {
        const uint64_t *one = words + pair[0], *other = words + pair[1];
        if (TI_MAX(*one, *other) < TI_MIN(*one + one[-1], *other + other[-1])) return true;
    }
    return false;
}

static const TiVariant *variant_for(const TiStep *step, int set, const uint64_t *words, const uint64_t *slots) {
    bool is_huge = false, has_overlap = overlaps(step, words);
    for (const int32_t *array = step->arrays; *array; array++) is_huge |= words[*array - 1] >= TI_COMPACT_BYTES;
    for (const TiVariant *variant = step->kernel->variants[set];; variant++) {
        const TiFixed *extent = variant->extents;
        while (extent->value && slots[extent->slot] == (uint64_t)extent->value) extent++;
        if (!extent->value && variant->takes_huge >= is_huge && variant->takes_overlap >= has_overlap) return variant;
    }
}

static int serve(TiLaunch *launch, const uint64_t *prints, size_t words) {
    if (words) ti_show_prints(((Launch *)launch)->variant->reports, prints, words);
    return 0;
}

static const TiHost host = {NULL, serve};

static int run_step(const TiFunction *function, const TiStep *step, int set, const uint64_t *words, uint64_t *slots) {
    const TiKernel *kernel = step->kernel;
    for (int32_t slot = 0; slot < kernel->slot_count; slot++) slots[slot] = words[step->sources[slot]];
    if (kernel->stream) slots[kernel->stream_slot] = stream_for(kernel);
    const TiVariant *variant = variant_for(step, set, words, slots);
    /* Field by field: an initialiser would also clear the failure values, on every call. */
    Launch own;
    TiLaunch *launch = &own.launch;
    own.variant = variant;
    launch->body = variant->body, launch->loops = variant->loops, launch->warned = variant->warned;
    launch->footprints = kernel->footprints, launch->footprint_count = kernel->footprint_count;
    launch->slots = slots, launch->host = &host, launch->threads = threads();
    TiStatus status = ti_launch(launch);
    if (launch->any_warning) ti_show_warnings(variant);
    switch (status) {
    case TI_OK: return TI_CALL_OK;
    case TI_FAILED: return ti_error_from(variant->reports[launch->report], launch->values);
    case TI_NO_MEMORY: return ti_error(TI_CALL_NO_MEMORY, "%s: kernel %s ran out of memory", function->name, kernel->name);
    default: return ti_error(TI_CALL_FAILED, "%s: the process forked while kernel %s ran", function->name, kernel->name);
    }
}

int ti_call(const TiFunction *function, void *state, uint64_t *words, uint64_t *slots) {
    int set = ti_instruction_set();
    if (set < 0) {
        return ti_error(TI_CALL_UNSUPPORTED, "%s: this processor lacks the instruction set %s", function->name,
                        ti_library.instruction_sets[TI_INSTRUCTION_SETS - 1]);
    }
    for (const TiTree *tree = function->trees; tree->word; tree++) {
        if (!tree->table && !state) return ti_error(TI_CALL_BAD_ARGUMENT, "%s: the state is null", function->name);
        words[tree->word] = (uintptr_t)(tree->table ? tree->table() : state) + (uint64_t)tree->offset;
        words[tree->word - 1] = (uint64_t)tree->bytes;
    }
    for (const TiArray *array = function->arrays; array->word; array++) {
        const char *fault = take_array(array, words);
        if (fault) return ti_error(TI_CALL_BAD_ARGUMENT, "%s: the array %s %s", function->name, array->name, fault);
    }
    /* A gradient kernel clears each cell as it reads it, so the next reader would find zero. */
    for (const TiStep *const *step = function->steps; *step; step++) {
        if ((*step)->kernel->is_gradient && overlaps(*step, words))
            return ti_error(TI_CALL_BAD_ARGUMENT, "%s: the arrays of a gradient kernel may not overlap", function->name);
    }
    for (const TiStep *const *step = function->steps; *step; step++) {
        int status = run_step(function, *step, set, words, slots);
        if (status) return status;
    }
    for (const int32_t *pair = function->results; *pair; pair += 2) words[pair[0]] = slots[pair[1]];
    return TI_CALL_OK;
}
