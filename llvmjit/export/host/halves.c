/* The conversions of f16 that the JIT gives its code, under the names by which a linker looks for them. They are weak,
 * since another exported library or the C compiler's own may have them too. */
#include "../llvm/builtins.c"
#include "host.h"

double ti_round_to_half(double number) { return half_to_double(double_to_half(number)); }

#if defined(__x86_64__)
__attribute__((weak)) float __extendhfsf2(float half) { return half_to_float(half); }
__attribute__((weak)) double __extendhfdf2(float half) { return half_to_double(half); }
__attribute__((weak)) float __truncsfhf2(float number) { return float_to_half(number); }
__attribute__((weak)) float __truncdfhf2(double number) { return double_to_half(number); }
#endif
