#include "held.h"

#include <stdlib.h>
#include <string.h>

/* Beyond either, output goes out before its group ends. */
enum { MOST_WORDS = 1 << 22, LONGEST_NANOSECONDS = 2000000000 };

typedef struct {
    uint8_t lane, fails;
    uint16_t count;
    int32_t report;
    uint64_t values[];
} Record;

struct TiHeld {
    uint64_t since, lanes;
    size_t words, room;
    uint64_t records[];
};

int32_t ti_hold(TiWorker *worker, int32_t lane, int32_t fails, int32_t report, int32_t count, const uint64_t *values) {
    size_t words = 1 + (size_t)count;
    if (worker->held && worker->held->words + words > MOST_WORDS && ti_release_held(worker)) return 1;
    struct TiHeld *held = worker->held;
    if (!held || held->words + words > held->room) {
        size_t room = 2 * (held ? held->room : 32) + words;
        if (!(held = realloc(held, sizeof *held + room * sizeof *held->records))) {
            ti_stop(worker->run, TI_NO_MEMORY);
            return 1;
        }
        if (!worker->held) *held = (struct TiHeld){.since = ti_nanoseconds()};
        held->room = room;
        TI_POKE(worker->held, held);
    }
    Record *record = (Record *)(held->records + held->words);
    *record = (Record){(uint8_t)lane, (uint8_t)fails, (uint16_t)count, report};
    if (count) memcpy(record->values, values, (size_t)count * sizeof *values);
    held->words += words;
    held->lanes |= (uint64_t)1 << lane;
    return 0;
}

int32_t ti_release_held(TiWorker *worker) {
    struct TiHeld *held = worker->held;
    TI_POKE(worker->held, NULL);
    int32_t stopped = 0;
    for (; held->lanes; held->lanes &= held->lanes - 1) {
        for (size_t at = 0; at < held->words && !stopped;) {
            Record *record = (Record *)(held->records + at);
            at += 1 + record->count;
            if (record->lane != __builtin_ctzll(held->lanes)) continue;
            stopped = (record->fails ? ti_fail : ti_print)(worker, record->report, record->count, record->values);
        }
    }
    free(held);
    return stopped;
}

int32_t ti_poll_holding(TiWorker *worker) {
    bool is_overdue = worker->held && ti_nanoseconds() - worker->held->since > LONGEST_NANOSECONDS;
    return (is_overdue && ti_release_held(worker)) || ti_poll(worker);
}
