// Conversions of f16 that LLVM calls where the processor has no instruction, and that only recent libgcc has.
//
// A half travels in the low bits of a floating-point register. Not every C compiler has a type for that, so the
// signatures use a float that carries the same bits.
#include <math.h>
#include <string.h>

#include "shim.h"

static float carry(uint32_t bits) {
    float carrier;
    memcpy(&carrier, &bits, sizeof bits);
    return carrier;
}

static double half_to_double(float carrier) {
    uint32_t bits;
    memcpy(&bits, &carrier, sizeof bits);
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double value = exponent == 0    ? fraction * 0x1p-24
                   : exponent == 31 ? (fraction ? NAN : INFINITY)
                                    : ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -value : value;
}

static float double_to_half(double value) {
    uint32_t sign = signbit(value) ? 0x8000 : 0;
    value = fabs(value);
    if (isnan(value)) return carry(sign | 0x7e00);
    if (value >= 65520) return carry(sign | 0x7c00);
    if (value < 0x1p-14) return carry(sign | (uint32_t)nearbyint(value * 0x1p24));
    int exponent;
    double fraction = frexp(value, &exponent);
    // A significand that rounds up to 2048 carries into the exponent, as it should.
    return carry(sign | (uint32_t)((exponent + 13) * 1024 + (int)nearbyint(fraction * 2048)));
}

static float half_to_float(float carrier) { return (float)half_to_double(carrier); }
static float float_to_half(float value) { return double_to_half(value); }

const ShimBuiltin shim_builtins[SHIM_BUILTINS] = {
    {"__extendhfsf2", half_to_float},
    {"__extendhfdf2", half_to_double},
    {"__truncsfhf2", float_to_half},
    {"__truncdfhf2", double_to_half},
};
