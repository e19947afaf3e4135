/* Picks the fastest code that this processor can run. */
#include <stdlib.h>

#include "../rt/atomics.h"
#include "host.h"

#if defined(__x86_64__)
#include <cpuid.h>

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* The sets are the levels of the ABI. A register counts only if the system saves it. */
static bool processor_has(const char *set) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };
    unsigned basic = 0, further = 0, extended = 0, saved = 0, a, b, c, d;
    __get_cpuid(1, &a, &b, &basic, &d);
    __get_cpuid_count(7, 0, &a, &further, &c, &d);
    __get_cpuid(0x80000001, &a, &b, &extended, &d);
    if (basic & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    bool level2 = has_all(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) &&
                  has_all(extended, bit_LAHF_LM);
    bool level3 = level2 && has_all(saved, SAVES_YMM) && has_all(basic, bit_AVX | bit_F16C | bit_FMA | bit_MOVBE) &&
                  has_all(further, bit_AVX2 | bit_BMI | bit_BMI2) && has_all(extended, bit_LZCNT);
    bool level4 = level3 && has_all(saved, SAVES_ZMM) &&
                  has_all(further, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL);
    return !strcmp(set, "avx512") ? level4 : !strcmp(set, "avx2") ? level3 : !strcmp(set, "sse4.2") ? level2 : true;
}
#else
static bool processor_has(const char *set) { return (void)set, true; }
#endif

static int choose(void) {
    const char *most = getenv("TI_INSTRUCTION_SET");
    int set = TI_INSTRUCTION_SETS - 1;
    while (set > 0 && !(most && !strcmp(most, ti_library.instruction_sets[set]))) set--;
    while (set < TI_INSTRUCTION_SETS && !processor_has(ti_library.instruction_sets[set])) set++;
    return set < TI_INSTRUCTION_SETS ? set : -1;
}

int ti_instruction_set(void) {
    enum { UNKNOWN = -2 };
    static int chosen = UNKNOWN;
    if (TI_PEEK(chosen) == UNKNOWN) TI_POKE(chosen, choose());
    return TI_PEEK(chosen);
}
