#include "task.h"

#include <stdlib.h>

#include "copies.h"
#include "pool.h"
#include "trials.h"

/* In cycles. */
#define UNTIMED 4e3         /* work too small to be worth reading the clock for */
#define PER_THREAD 12e3     /* work that repays waking one more thread */
#define LEAST_CHUNK 4e3
#define LONGEST_CHUNK 4e6   /* threads poll between chunks */
#define MOST_COPY_BYTES 268435456.0
enum { CHUNKS_PER_THREAD = 32 };

/* A thread's own part of the units. It takes chunks from it, and then from the others'. */
typedef struct {
    _Alignas(TI_CACHE_LINE) int64_t next;
    int64_t end;
} Share;

typedef struct {
    const TiTask *task;
    TiCode code;
    int threads;
    bool contended;
    int64_t chunk;   /* units taken at once */
    int64_t stretch; /* units run between polls */
    int64_t callers_units;
    uint64_t callers_cycles;
} Plan;

static Share shares[TI_MAX_THREADS]; /* belong to whoever holds the pool */
static int64_t tasks_run;            /* likewise */
static bool eager;

void ti_set_eager_threads(bool on) { eager = on; }

__attribute__((constructor)) static void set_up(void) {
    const char *setting = getenv("TI_EAGER_THREADS");
    eager = setting && *setting && *setting != '0';
}

static int32_t run_units(const Plan *plan, TiWorker *worker, int64_t begin, int64_t end) {
    for (; begin < end; begin += plan->stretch) {
        if (TI_PEEK(worker->attention) && ti_poll(worker)) return 1;
        if (plan->code(worker, plan->task->frame, begin, TI_MIN(end, begin + plan->stretch))) return 1;
    }
    return 0;
}

static void use_the_targets_themselves(const TiTask *task, TiWorker *worker) {
    for (int64_t k = 0; k < task->target_count; k++) {
        worker->shift[k] = 0;
        worker->dirty[k] = NULL;
    }
}

static void work(void *argument, int thread, TiWorker *worker) {
    Plan *plan = argument;
    worker->alone = 0;
    worker->contended = plan->contended;
    if (thread == 0 || plan->contended) {
        use_the_targets_themselves(plan->task, worker);
    } else if (!ti_copies_open(thread, plan->task, worker)) {
        return;
    }
    uint64_t start = ti_cycles();
    int64_t done = 0;
    for (int k = 0; k < plan->threads; k++) {
        Share *share = &shares[(thread + k) % plan->threads];
        while (TI_PEEK(share->next) < share->end) {
            int64_t begin = __atomic_fetch_add(&share->next, plan->chunk, __ATOMIC_RELAXED);
            int64_t end = TI_MIN(share->end, begin + plan->chunk);
            if (TI_LOAD(worker->run->status) || run_units(plan, worker, begin, end)) return;
            done += TI_MAX(0, end - begin);
        }
    }
    if (thread == 0) {
        plan->callers_units = done;
        plan->callers_cycles = ti_cycles() - start;
    }
}

/* Copies are mapped lazily, so what counts is how much of them the task could touch, unless the system charges for all. */
static bool copies_too_big(const TiTask *task, int threads) {
    double bytes = 0;
    bool is_charged = task->target_count && !ti_commits_are_free();
    for (int64_t k = 0; k < task->target_count; k++) {
        if (is_charged || !task->targets[k].used) bytes += (double)task->targets[k].bytes * (threads - 1);
    }
    double most = TI_MIN(MOST_COPY_BYTES, (double)ti_memory_limit() / 8);
    return bytes > most && (is_charged || (double)task->units * 8 * 4096 > most);
}

static void remember(TiLoop *loop, uint64_t cycles, int64_t units) {
    if (units > 0) TI_POKE(loop->history.unit, 1 + (uint64_t)(256.0 * (double)cycles / (double)units));
}

static int32_t run_on_pool(Plan *plan, TiWorker *worker, TiLoop *loop, int64_t begin, double unit_cycles) {
    const TiTask *task = plan->task;
    int64_t each = (task->units - begin + plan->threads - 1) / plan->threads;
    if (task->run) {
        plan->chunk = each = TI_MAX(each, task->run);
    } else {
        int64_t least = eager ? 1 : 1 + (int64_t)(LEAST_CHUNK / unit_cycles);
        plan->chunk = TI_MIN(plan->stretch, TI_MAX(least, each / CHUNKS_PER_THREAD));
    }
    for (int thread = 0; thread < plan->threads; thread++) {
        shares[thread].next = TI_MIN(task->units, begin + thread * each);
        shares[thread].end = TI_MIN(task->units, shares[thread].next + each);
    }
    worker->run->task_number = ++tasks_run;
    worker->run->threads_used = plan->threads;
    plan->contended = copies_too_big(task, plan->threads);
    ti_pool_run(worker->run, plan->threads, work, plan);
    remember(loop, plan->callers_cycles, plan->callers_units);
    /* Also after a failure or an interruption: a kernel that stops early keeps what it has added. */
    if (task->target_count && !plan->contended && ti_pool_is_held_by(worker->run)) {
        uint64_t start = ti_cycles(), before = TI_PEEK(loop->history.merge);
        TiMerge merge;
        ti_pool_run(worker->run, ti_merge_plan(&merge, task, plan->threads), ti_merge_parts, &merge);
        /* It may only double, so that the page faults of a first merge do not decide. */
        TI_POKE(loop->history.merge, TI_MIN(ti_cycles() - start, 2 * before + (uint64_t)PER_THREAD));
    }
    if (ti_pool_is_held_by(worker->run)) ti_pool_release();
    worker->alone = 1;
    return TI_LOAD(worker->run->status);
}

static int threads_worth_waking(const TiTask *task, TiLoop *loop, int available, int64_t units, double unit_cycles) {
    double work = unit_cycles * (double)units, threads = eager ? available : work / PER_THREAD;
    uint64_t merging = TI_PEEK(loop->history.merge);
    if (!eager && (double)merging > work / 2) {
        TI_POKE(loop->history.merge, merging - merging / 32); /* so that it is tried again some day */
        return 1;
    }
    int64_t pieces = task->run ? (units + task->run - 1) / task->run : units;
    if (task->threads) available = (int)TI_MIN(available, task->threads);
    return (int)TI_MIN(threads, (double)TI_MIN(pieces, available));
}

static int32_t run_timed(TiWorker *worker, const TiTask *task, TiLoop *loop, uint64_t start) {
    uint64_t history = TI_PEEK(loop->history.unit);
    double unit_cycles = history ? (double)history / 256 : (double)task->cycles;
    /* The estimate bounds a stretch too, in case the last launch happened to skip most of the work. */
    Plan plan = {task, loop->code, .stretch = 1 + (int64_t)(LONGEST_CHUNK / TI_MAX(unit_cycles, (double)task->cycles / 16))};
    int64_t begin = 0;
    if (!task->bounded && !task->run && !eager && unit_cycles * (double)task->units < 2 * PER_THREAD) {
        /* It was short last time, or seems so, but only a sample can tell. */
        begin = 1 + task->units / 16;
        if (run_units(&plan, worker, 0, begin)) return 1;
        unit_cycles = 1 + (double)(ti_cycles() - start) / (double)begin;
    }
    if (unit_cycles * (double)task->units > 4 * PER_THREAD) ti_release(worker->run);
    int threads = threads_worth_waking(task, loop, worker->run->launch->threads, task->units - begin, unit_cycles);
    double work = unit_cycles * (double)task->units;
    bool has_choice = threads > 1 && !eager, alone = has_choice && ti_runs_alone(&loop->history, work);
    plan.threads = ti_pool_acquire(worker->run, alone ? 1 : threads);
    if (plan.threads > 1 ? run_on_pool(&plan, worker, loop, begin, unit_cycles) : run_units(&plan, worker, begin, task->units)) return 1;
    uint64_t cycles = ti_cycles() - start;
    if (plan.threads == 1) remember(loop, cycles, task->units);
    if (has_choice && alone == (plan.threads == 1)) ti_note_run(&loop->history, task, alone ? 1 : plan.threads, work, cycles);
    return 0;
}

int32_t ti_run_task(TiWorker *worker, const TiTask *task) {
    TiLoop *loop = &worker->run->launch->loops[task->loop];
    worker->contended = 0;
    use_the_targets_themselves(task, worker);
    if (task->units <= 0) return 0;
    if (task->bounded && (double)task->cycles * (double)task->units < UNTIMED && !eager) {
        return loop->code(worker, task->frame, 0, task->units);
    }
    uint64_t start = ti_cycles();
    int32_t status = run_timed(worker, task, loop, start);
    TI_POKE(loop->cycles, TI_PEEK(loop->cycles) + ti_cycles() - start);
    return status;
}
