/* What generated code sees of the runtime. The code generator takes its offsets from these declarations. */
#ifndef TI_ABI_H
#define TI_ABI_H

#include "arena.h"
#include "runtime.h"

enum {
    TI_MAX_TARGETS = 8,  /* scatter targets of one task */
    TI_BLOCK_SHIFT = 9,  /* log2 of the bytes that one dirty mark covers */
};

/* The words of a roster's entry, as in core/ir, and how many follow the last entry. */
enum { TI_ROSTER_BLOCK, TI_ROSTER_BEGIN, TI_ROSTER_END, TI_ROSTER_INDEX, TI_ROSTER_SLACK = 512 };

typedef enum { TI_SUM_I32, TI_SUM_I64, TI_SUM_F32, TI_SUM_F64 } TiSumType;

/* Memory that a task only adds to. Two targets of a task are the same bytes, or share none. */
typedef struct {
    char *base;
    int64_t bytes;
    int64_t type;    /* a TiSumType */
    int64_t tracked; /* the code marks the blocks that it touches */
    const int64_t *used; /* if not null, only so many of its bytes are touched, as in the pool of a sparse tree */
} TiTarget;

/* One run of a parallel loop. A unit is one pass through its body: as many iterations as it has lanes. */
typedef struct {
    int64_t loop; /* index into the launch's loops */
    int64_t units;
    int64_t cycles;  /* the compiler's estimate for a unit */
    int64_t bounded; /* no unit takes much longer than that */
    int64_t run;     /* if not 0, each thread takes one run of at least so many units, in order */
    int64_t threads; /* the most to use, or 0 */
    int64_t contends; /* its iterations update a cell that all threads share */
    void *frame;
    int64_t target_count;
    TiTarget targets[TI_MAX_TARGETS];
} TiTask;

/* The memory of a local array that grows. */
typedef struct {
    char *memory;
    int64_t bytes;
} TiExtent;

/* What generated code may call. The functions return non-zero if the code must return at once. */
typedef struct {
    int32_t (*poll)(TiWorker *);
    int32_t (*print)(TiWorker *, int32_t report, int32_t count, const uint64_t *values);
    int32_t (*fail)(TiWorker *, int32_t report, int32_t count, const uint64_t *values);
    /* A print or a failure of one lane, which takes effect when release is called, after those of earlier lanes. */
    int32_t (*hold)(TiWorker *, int32_t lane, int32_t fails, int32_t report, int32_t count, const uint64_t *values);
    int32_t (*release)(TiWorker *);
    int32_t (*run_task)(TiWorker *, const TiTask *);
    /* Makes the worker's array of that number at least so long, keeping its contents, and says where it is. */
    int32_t (*grow)(TiWorker *, int64_t number, int64_t bytes, TiExtent *);
    /* For sparse trees: see ir.Claim, ir.Append, ir.Deactivate and ir.Roster. Non-zero means no memory, except from append. */
    int32_t (*claim)(TiWorker *, TiArena *, int64_t level, char *gates, int64_t scale, uint64_t lanes,
                     const int64_t *indices, int32_t *values);
    int32_t (*append)(TiWorker *, TiArena *, int64_t level, int64_t gate);
    int32_t (*deactivate)(TiWorker *, TiArena *, int64_t level, int64_t gate);
    int32_t (*list_cells)(TiWorker *, TiArena *, int64_t level, int64_t loop, int64_t rows, int64_t piece, int64_t results[2]);
    /* See ir.Touch and ir.Lap. */
    int32_t (*touch)(TiWorker *, int32_t loop, int32_t space, int64_t cell, int32_t iteration, int32_t access,
                     int32_t stores, int64_t rival[2]);
    int32_t (*lap)(TiWorker *, int32_t report);
} TiServices;

/* A thread's view of a launch. */
struct TiWorker {
    int32_t attention; /* set by other threads: call poll */
    uint8_t warning;   /* a guard has dropped an access */
    uint8_t scrap;     /* takes the stores that are not needed */
    uint8_t alone;     /* no other thread runs the task, so no update need be atomic */
    uint8_t contended; /* there are no private copies, so scatters must be atomic */
    uint64_t *slots;
    uint8_t *warned;
    char *stack_limit;
    struct TiHeld *held; /* null unless there is something to release */
    TiServices services;
    TiExtent *arrays;
    int64_t array_count;
    /* For each target: how far this thread's copy is from it, and the copy's dirty marks, or null. */
    int64_t shift[TI_MAX_TARGETS];
    uint8_t *dirty[TI_MAX_TARGETS];
    struct TiRun *run;
};

#endif
