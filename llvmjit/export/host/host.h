/* The host of the runtime inside an exported library, and the tables by which the generated C describes its kernels.
 *
 * A call is a row of 64-bit words: its arguments as slots hold them, the memory that they name, and its results.
 * Memory has its address in one word and its bytes in the word before. An array's extents and strides follow. */
#ifndef TI_HOST_H
#define TI_HOST_H

#include <string.h>

#include "../rt/runtime.h"

#define TI_PRIVATE __attribute__((visibility("hidden")))

/* Written by the exporter: the statuses of the public header, and the compiler's constants. */
#include "constants.h"

/* Text, or with a format the next value: 'i', 'u' or 'f' for a number, or 'c' for one of the choices. */
typedef struct {
    char kind;
    const char *text;
    const char *const *choices;
} TiPart;

/* A print, a warning or a failure. */
typedef struct {
    const TiPart *parts; /* up to one without a kind */
    int32_t status;      /* if it ends a call */
    bool is_shown;
} TiReport;

/* A slot, and the value that a variant needs there. */
typedef struct {
    int32_t slot, value;
} TiFixed;

/* The code of a kernel for some of its arguments. */
typedef struct {
    bool takes_huge, takes_overlap;
    const TiFixed *extents; /* up to one of value 0 */
    TiCode body;
    TiLoop *loops;
    TiReport *const *reports; /* by number, up to a null */
    uint8_t *warned;
} TiVariant;

typedef struct {
    const char *name;
    int32_t slot_count, footprint_count;
    const TiFootprint *footprints;
    uint64_t *stream; /* the key of its last random numbers, or null if it draws none */
    int32_t stream_slot;
    bool is_gradient; /* so it draws the numbers of its last run again */
    const TiVariant *variants[TI_INSTRUCTION_SETS]; /* for each set, a list whose last takes anything */
} TiKernel;

/* One launch of a call. Each list of words ends with 0, which is no word's number. */
typedef struct {
    const TiKernel *kernel;
    const int32_t *sources; /* for each slot, its word */
    const int32_t *arrays;
    const int32_t *rivals; /* in pairs: memory that must lie apart, unless the variant takes overlap */
} TiStep;

typedef struct {
    const char *name;
    int32_t word, rank, item_bytes;
    int32_t element_shape[TI_ELEMENT_AXES + 1]; /* up to a 0 */
} TiArray;

/* A tree of fields in the state, or a table of constants in the library. */
typedef struct {
    int32_t word;
    int64_t offset, bytes;
    const char *(*table)(void);
} TiTree;

/* Each list ends with zeros. */
typedef struct {
    const char *name;
    const TiArray *arrays;
    const TiTree *trees;
    const TiStep *const *steps;
    const int32_t *results; /* in pairs: a word, and the slot of the last step from which it comes */
} TiFunction;

/* Bytes of a new state that are not zero. */
typedef struct {
    int64_t offset, bytes, source;
} TiPiece;

typedef struct {
    const char *instruction_sets[TI_INSTRUCTION_SETS]; /* the fastest first */
    int32_t threads;                                   /* 0 for all */
    uint64_t seed;
    int64_t state_bytes;
    const TiPiece *pieces;
    const char *(*contents)(void);
} TiLibrary;

extern TiLibrary ti_library;

static inline uint64_t ti_word_of(double number) {
    uint64_t word;
    memcpy(&word, &number, sizeof word);
    return word;
}

static inline double ti_number_in(uint64_t word) {
    double number;
    memcpy(&number, &word, sizeof word);
    return number;
}

/* call.c. The slots are room for those of any step. */
int ti_call(const TiFunction *function, void *state, uint64_t *words, uint64_t *slots);
void ti_set_threads(int threads);
void ti_set_seed(uint64_t seed);

/* state.c */
void *ti_state_create(void);
void ti_state_free(void *state);

/* instruction_sets.c. Returns a position among the library's, or -1 if this processor has none of them. */
int ti_instruction_set(void);

/* halves.c */
double ti_round_to_half(double number);

/* messages.c. The first two keep the text for this thread, and return the status. */
int ti_error(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int ti_error_from(const TiReport *report, const uint64_t *values);
const char *ti_last_error(void);
void ti_show_prints(TiReport *const *reports, const uint64_t *prints, size_t words);
void ti_show_warnings(const TiVariant *variant);

#endif
