/* Turns reports into text: prints on standard output, warnings on standard error, and each thread's last error. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "../rt/atomics.h"
#include "host.h"

enum { ERROR_BYTES = 2048 };

/* Like snprintf, it counts what does not fit. */
typedef struct {
    char *start;
    size_t room, length;
} Text;

static _Thread_local char last_error[ERROR_BYTES];

static void append(Text *text, const char *format, ...) {
    size_t used = TI_MIN(text->length, text->room);
    va_list values;
    va_start(values, format);
    int more = vsnprintf(text->start + used, text->room - used, format, values);
    va_end(values);
    text->length += (size_t)TI_MAX(more, 0);
}

static void append_report(Text *text, const TiReport *report, const uint64_t *values, size_t count) {
    const uint64_t *end = values + count;
    for (const TiPart *part = report->parts; part->kind; part++) {
        if (part->kind == 't' || values == end) {
            append(text, "%s", part->kind == 't' ? part->text : "?");
            continue;
        }
        uint64_t word = *values++;
        double number = ti_number_in(word);
        if (part->kind == 'c') append(text, "%s", part->choices[word]);
        if (part->kind == 'i') append(text, part->text, (long long)word);
        if (part->kind == 'u') append(text, part->text, (unsigned long long)word);
        if (part->kind == 'f') append(text, part->text, isnan(number) ? (double)NAN : number);
    }
}

/* In one piece, so that the lines of threads do not mix. */
static void write_report(FILE *stream, const TiReport *report, const uint64_t *values, size_t count) {
    char line[512];
    Text text = {line, sizeof line, 0};
    append_report(&text, report, values, count);
    char *longer = text.length >= text.room ? malloc(text.length + 1) : NULL;
    if (longer) {
        text = (Text){longer, text.length + 1, 0};
        append_report(&text, report, values, count);
    }
    fwrite(text.start, 1, TI_MIN(text.length, text.room - 1), stream);
    free(longer);
}

void ti_show_prints(TiReport *const *reports, const uint64_t *prints, size_t words) {
    for (const uint64_t *print = prints; print < prints + words; print += 2 + print[1])
        write_report(stdout, reports[print[0]], print + 2, print[1]);
    fflush(stdout); /* a Go program ends without it */
}

void ti_show_warnings(const TiVariant *variant) {
    const uint64_t no_value = 0;
    for (int number = 0; variant->reports[number]; number++) {
        TiReport *report = variant->reports[number];
        if (TI_PEEK(variant->warned[number]) && !__atomic_exchange_n(&report->is_shown, true, __ATOMIC_RELAXED))
            write_report(stderr, report, &no_value, 0);
    }
}

int ti_error(int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(last_error, sizeof last_error, format, values);
    va_end(values);
    return status;
}

int ti_error_from(const TiReport *report, const uint64_t *values) {
    append_report(&(Text){last_error, sizeof last_error, 0}, report, values, TI_FAILURE_VALUES);
    return report->status;
}

const char *ti_last_error(void) { return last_error; }
