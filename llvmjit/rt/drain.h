/* Adding a private copy to its target. */
#ifndef TI_DRAIN_H
#define TI_DRAIN_H

#include "abi.h"

/* Adds the sums in a copy to a target, and zeroes the copy. A cell whose sum is zero is not written, not even with
 * what it holds: it may be another field's, or another thread may be changing it. */
typedef void (*TiDrain)(char *target, char *copy, size_t bytes);

/* Returns the fastest that this processor can run. */
TiDrain ti_drain_for(TiSumType type);

/* The ways to drain, slowest first. Returns null if this processor lacks the instructions. */
enum { TI_DRAIN_PORTABLE, TI_DRAIN_AVX2, TI_DRAIN_AVX512, TI_DRAIN_WAYS };
TiDrain ti_drain_by(int way, TiSumType type);

#endif
