/* One launch from start to end. */
#include "callers.h"
#include "growing.h"
#include "held.h"
#include "sparse.h"
#include "task.h"
#include "watch.h"

/* A launch that insisted at once would have threads with short kernels hand the turn to and fro for ever. */
enum { PATIENCE_MILLISECONDS = 5 };

static const TiServices services = {
    .poll = ti_poll_holding, .print = ti_print, .fail = ti_fail, .hold = ti_hold, .release = ti_release_held,
    .run_task = ti_run_task, .grow = ti_grow, .claim = ti_claim, .append = ti_append, .deactivate = ti_deactivate,
    .list_cells = ti_list_cells, .touch = ti_touch, .lap = ti_lap,
};

/* Returns false if the host has stopped the launch meanwhile. */
static bool await_turn(TiRun *run) {
    if (ti_turn_ask(&run->turn, false, 0)) return true;
    ti_release(run);
    uint64_t insist_from = ti_nanoseconds() + PATIENCE_MILLISECONDS * 1000000;
    while (!ti_turn_ask(&run->turn, ti_nanoseconds() >= insist_from, PATIENCE_MILLISECONDS)) {
        if (!TI_PEEK(run->caller->attention)) continue;
        ti_turn_step_aside(&run->turn); /* the host may take any time */
        if (ti_poll(run->caller)) return false;
    }
    return true;
}

TiStatus ti_launch(TiLaunch *launch) {
    launch->any_warning = 0;
    launch->printing = 0;
    TiWorker *worker = ti_caller_enter(&services);
    if (!worker) return (TiStatus)(launch->status = TI_NO_MEMORY);
    /* Field by field: GCC would clear the whole with a string instruction, which is slow to start. */
    TiRun run;
    run.launch = launch, run.caller = worker, run.status = TI_OK, run.helper_count = 0, run.released = false;
    run.host_flags = ti_float_flags(), run.turn = (TiTurn){.launch = launch};
    run.print_lock = 0, run.prints = NULL, run.print_words = run.print_room = 0, run.task_number = 0, run.rosters = NULL;
    run.touches = NULL, run.threads_used = 1;
    ti_join(worker, &run);
    worker->alone = 1;
    ti_set_float_flags(ti_kernel_flags(run.host_flags));
    bool is_unopposed = !launch->footprint_count || (ti_turns_are_free() && launch->host && launch->host->release);
    run.is_unlisted = is_unopposed && launch->footprint_count;
    if (is_unopposed || await_turn(&run)) launch->body(worker, NULL, 0, 0);
    run.is_unlisted = false;
    if (run.turn.thread) ti_turn_end(&run.turn);
    if (worker->held) ti_release_held(worker); /* the launch ended in the middle of a group */
    if (worker->arrays) ti_free_arrays(worker);
    if (run.rosters) ti_rosters_free(&run);
    if (run.touches) ti_touches_free(&run);
    if (run.prints) ti_serve(&run);
    ti_set_float_flags(run.host_flags);
    launch->any_warning |= worker->warning;
    ti_caller_leave(worker);
    return (TiStatus)(launch->status = run.status);
}
