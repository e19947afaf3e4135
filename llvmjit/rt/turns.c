#include "turns.h"

#include "atomics.h"

TiTurn *ti_turns; /* in order of arrival */
static TiLock lock;
static int32_t departures; /* the word that waiting launches sleep on */
static uint64_t searches;
static _Thread_local char this_thread;

typedef struct {
    uint64_t start, end;
} Span;

static Span span_of(const TiFootprint *footprint, const uint64_t *slots) {
    const uint64_t *extents = slots + footprint->slot + 1, *strides = extents + footprint->rank;
    Span span = {slots[footprint->slot], slots[footprint->slot] + (uint64_t)footprint->bytes};
    for (int64_t axis = 0; axis < footprint->rank + TI_ELEMENT_AXES; axis++) {
        int64_t extent = axis < footprint->rank ? (int64_t)extents[axis] : footprint->element_shape[axis - footprint->rank];
        if (extent == 0) return (Span){0, 0};
        int64_t reach = extent > 1 ? (extent - 1) * (int64_t)strides[axis] : 0;
        *(reach < 0 ? &span.start : &span.end) += (uint64_t)reach;
    }
    return span;
}

static bool conflict(const TiLaunch *one, const TiLaunch *other) {
    for (const TiFootprint *a = one->footprints; a < one->footprints + one->footprint_count; a++) {
        Span first = span_of(a, one->slots);
        for (const TiFootprint *b = other->footprints; b < other->footprints + other->footprint_count; b++) {
            if (!a->atomic && !b->atomic) continue;
            Span second = span_of(b, other->slots);
            if (first.start < second.end && second.start < first.end) return true;
        }
    }
    return false;
}

/* Whether a running launch cannot end before this thread goes on: it is further up this thread's stack, or its own
 * thread is inside another launch that waits for such a one. Signal handlers and prints nest launches so. */
static bool waits_for_this_thread(TiTurn *running) {
    if (running->thread == &this_thread) return true;
    if (running->search == searches) return false;
    running->search = searches;
    for (TiTurn *nested = running->next; nested; nested = nested->next) {
        if (nested->thread != running->thread || nested->running) continue;
        for (TiTurn *other = ti_turns; other; other = other->next) {
            if (other->running && conflict(nested->launch, other->launch) && waits_for_this_thread(other)) return true;
        }
    }
    return false;
}

static bool may_run(const TiTurn *turn) {
    bool is_nested = false, is_behind = false, is_earlier = true;
    for (TiTurn *other = ti_turns; other; other = other->next) {
        is_earlier &= other != turn;
        is_nested |= is_earlier && other->thread == turn->thread;
        if (other == turn || !conflict(turn->launch, other->launch)) continue;
        searches++;
        if (other->running && !waits_for_this_thread(other)) return false;
        is_behind |= is_earlier && other->insists;
    }
    /* The launches ahead of a nested one may be waiting for the one that it interrupts. */
    return is_nested || !is_behind;
}

bool ti_turn_ask(TiTurn *turn, bool insist, int32_t milliseconds) {
    ti_lock(&lock);
    if (!turn->thread) {
        TiTurn **last = &ti_turns;
        while (*last) last = &(*last)->next;
        turn->thread = &this_thread;
        TI_POKE(*last, turn);
    }
    bool granted = turn->running = may_run(turn);
    turn->insists = insist && !granted;
    int32_t seen = departures;
    ti_unlock(&lock);
    if (!granted && milliseconds) ti_wait(&departures, seen, milliseconds);
    return granted;
}

void ti_turn_step_aside(TiTurn *turn) {
    ti_lock(&lock);
    turn->insists = false;
    ti_unlock(&lock);
}

void ti_turn_end(TiTurn *turn) {
    bool any_waits = false;
    ti_lock(&lock);
    for (TiTurn **link = &ti_turns; *link;) {
        if (*link == turn) {
            __atomic_store_n(link, turn->next, __ATOMIC_RELEASE);
        } else {
            any_waits |= !(*link)->running;
            link = &(*link)->next;
        }
    }
    TI_POKE(departures, (departures + 1) % INT32_MAX);
    ti_unlock(&lock);
    if (any_waits) ti_wake_all(&departures);
}

static void before_fork(void) { ti_lock(&lock); }

static void after_fork(void) { ti_unlock(&lock); }

static void forget_other_threads(void) {
    for (TiTurn **link = &ti_turns; *link;) {
        if ((*link)->thread == &this_thread) link = &(*link)->next;
        else *link = (*link)->next;
    }
    after_fork();
}

__attribute__((constructor)) static void set_up(void) { ti_on_fork(before_fork, after_fork, forget_other_threads); }
