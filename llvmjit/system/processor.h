/* What differs between processors: the cycle counter, the pause in a spin, and the floating-point flags. */
#ifndef TI_PROCESSOR_H
#define TI_PROCESSOR_H

#include "system.h"

enum { TI_CACHE_LINE = 128 /* lines are fetched in pairs */ };

#if defined(__x86_64__)
static inline uint64_t ti_cycles(void) { return __builtin_ia32_rdtsc(); }
static inline void ti_pause(void) { __builtin_ia32_pause(); }
static inline uint64_t ti_float_flags(void) { return __builtin_ia32_stmxcsr(); }
static inline void ti_set_float_flags(uint64_t flags) { __builtin_ia32_ldmxcsr((unsigned)flags); }
/* Round to nearest, no traps, denormals flushed; the status bits stay, since changing them is slow. */
static inline uint64_t ti_kernel_flags(uint64_t host) { return 0x9FC0 | (host & 0x3F); }
#elif defined(__aarch64__)
static inline uint64_t ti_cycles(void) { return 3 * ti_nanoseconds(); }
static inline void ti_pause(void) { __asm__ volatile("yield"); }
static inline uint64_t ti_float_flags(void) {
    uint64_t flags;
    __asm__ volatile("mrs %0, fpcr" : "=r"(flags));
    return flags;
}
static inline void ti_set_float_flags(uint64_t flags) { __asm__ volatile("msr fpcr, %0" : : "r"(flags)); }
static inline uint64_t ti_kernel_flags(uint64_t host) { return (void)host, 1 << 24; }
#else
#error "the runtime supports x86-64 and AArch64"
#endif

#endif
