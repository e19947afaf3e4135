/* What guest_unix.c needs of each system to tell whose code a fault is in. */
#ifndef TI_FAULTS_H
#define TI_FAULTS_H

#include <signal.h>
#include <stdint.h>

typedef struct {
    uintptr_t start, bytes;
} TiCodeRange;

/* The code of the loaded library that holds a function. */
TiCodeRange ti_code_around(void *function);

/* Given the last argument of a signal's handler. */
uintptr_t ti_faulting_instruction(const void *context);

#endif
