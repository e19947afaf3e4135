/* The run-time support of compiled kernels: how a host starts one, and what its code may call.
 * It knows nothing of Python or Go, and survives fork. */
#ifndef TI_RUNTIME_H
#define TI_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct TiLaunch TiLaunch;
typedef struct TiWorker TiWorker;

/* The entry point of a module. It returns non-zero to end the launch early. */
typedef int32_t (*TiCode)(TiWorker *worker, void *frame, int64_t begin, int64_t end);

/* What the scheduler has learnt of a loop, in cycles. It is zero at first. */
typedef struct {
    uint64_t unit;      /* that one thread takes for 256 units */
    uint64_t merge;     /* that merging private copies took */
    uint64_t threshold; /* work below which the loop was found to be faster alone */
    uint64_t usual;     /* from start to end, for 256 units, in the way that is not on trial */
    uint64_t credit;    /* run since the last trial */
    int32_t trial;      /* runs left to try: alone if positive, and on the pool if negative */
    int32_t confirmed;  /* trials in a row that changed nothing */
} TiHistory;

/* One for each parallel loop of a compiled kernel, kept from launch to launch. */
typedef struct {
    TiCode code;
    TiHistory history;
    uint64_t cycles; /* that its runs have taken, but for the very shortest */
} TiLoop;

typedef enum {
    TI_OK = 0,
    TI_FAILED,      /* see report and values */
    TI_INTERRUPTED, /* the host's service function asked for it */
    TI_NO_MEMORY,
    TI_FORKED, /* the service function forked, and this is the child, without the threads that shared the work */
} TiStatus;

enum { TI_ELEMENT_AXES = 2 };

/* Memory that a kernel may write: a tree or an array, whose address, extents and strides are in the slots. */
typedef struct {
    int64_t slot;
    int64_t bytes;  /* of the tree, or of one scalar of the array */
    int64_t atomic; /* whether the source updates it atomically */
    int64_t rank;
    int64_t element_shape[TI_ELEMENT_AXES]; /* filled up with ones */
} TiFootprint;

/* What a launch needs of its host. Both are called on the launching thread only, with the host's own
 * floating-point flags, and may be null. */
typedef struct {
    /* The launch will take a while: let other threads run. Called at most once. A host that has this function
     * starts no other launch until one of the two is called, as under Python's GIL, which spares short ones a lock. */
    void (*release)(TiLaunch *launch);
    /* Called about every 50 ms, when the print buffer is full, and at the end if anything is left in it.
     * Each print is its report number, a count, and that many values, all as slots hold them.
     * Returns non-zero to stop the launch. */
    int (*service)(TiLaunch *launch, const uint64_t *prints, size_t words);
} TiHost;

enum { TI_FAILURE_VALUES = 64 };

struct TiLaunch {
    /* Set by the host. */
    TiCode body;
    TiLoop *loops;
    uint64_t *slots;  /* arguments in, results out; private to this launch */
    uint8_t *warned;  /* a byte for each report: guards only ever set them */
    const TiHost *host;
    const TiFootprint *footprints;
    int32_t footprint_count;
    int32_t threads;  /* the most to use, at least 1 */

    /* Set by ti_launch. */
    int32_t any_warning; /* whether a guard dropped an access during this launch */
    int32_t status;      /* a TiStatus */
    int32_t report;      /* the number of the report that failed */
    uint64_t printing;   /* from 0, the host adds its nanoseconds of showing prints, which are no loop's */
    uint64_t values[TI_FAILURE_VALUES];
};

/* Runs a kernel to its end, or to its first failure, and returns the status. Any thread may call it, at any
 * time, from a service function too. It first waits for each launch that shares a footprint with it, atomic for
 * either, unless that launch is waiting for this thread. */
TiStatus ti_launch(TiLaunch *launch);

/* The finaliser of SplitMix64. */
static inline uint64_t ti_mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* The key of the random numbers of a launch, which is counted from 1 among those that draw any. */
static inline uint64_t ti_stream(uint64_t seed, uint64_t launch) { return ti_mix(ti_mix(seed) + launch * 0x9e3779b97f4a7c15); }

/* The memory that the process can have, of which tapes and private copies take only a share. It is the machine's,
 * unless the host knows of a lower limit, such as a container's. */
int64_t ti_memory_limit(void);
void ti_set_memory_limit(int64_t bytes);

/* Makes every loop use every thread, so that small tests meet races. TI_EAGER_THREADS=1 does the same. No launch may
 * be under way. */
void ti_set_eager_threads(bool on);

#endif
