#include "drain.h"

#include <string.h>

#define EACH_TYPE(F) F(i32, uint32_t, 32) F(i64, uint64_t, 64) F(f32, float, 32) F(f64, double, 64)
#define TABLE(way) {[TI_SUM_I32] = way##_i32, [TI_SUM_I64] = way##_i64, [TI_SUM_F32] = way##_f32, [TI_SUM_F64] = way##_f64}

/* A cell that got nothing is swapped for a scrap one, since a branch would be mispredicted. */
#define ONE_BY_ONE(name, Scalar, bits)                                             \
    static inline void one_by_one_##name(char *target, char *copy, size_t bytes) { \
        Scalar scrap, old, part;                                                   \
        for (size_t at = 0; at + sizeof old <= bytes; at += sizeof old) {          \
            char *places[2] = {(char *)&scrap, target + at};                       \
            memcpy(&old, target + at, sizeof old);                                 \
            memcpy(&part, copy + at, sizeof old);                                  \
            old += part;                                                           \
            memcpy(places[part != 0], &old, sizeof old);                           \
        }                                                                          \
        memset(copy, 0, bytes);                                                    \
    }
EACH_TYPE(ONE_BY_ONE)

/* Without masked stores, a vector is stored only if all of its cells got something. */
#define PORTABLE(name, Scalar, bits)                                                     \
    static void portable_##name(char *target, char *copy, size_t bytes) {                \
        typedef Scalar Sums __attribute__((vector_size(16)));                            \
        typedef int64_t Halves __attribute__((vector_size(16)));                         \
        size_t at = 0;                                                                   \
        for (Sums old, part; at + 16 <= bytes; at += 16) {                               \
            memcpy(&part, copy + at, 16);                                                \
            Halves got = (Halves)(part != 0);                                            \
            if ((got[0] & got[1]) == -1) {                                               \
                memcpy(&old, target + at, 16);                                           \
                old += part;                                                             \
                memcpy(target + at, &old, 16);                                           \
                memset(copy + at, 0, 16);                                                \
            } else if (got[0] | got[1]) {                                                \
                one_by_one_##name(target + at, copy + at, 16);                           \
            }                                                                            \
        }                                                                                \
        if (at < bytes) one_by_one_##name(target + at, copy + at, bytes - at);           \
    }
EACH_TYPE(PORTABLE)

#if defined(__x86_64__)
#include <immintrin.h>

#define STORE_AVX2(bits, address, got, sum) _mm256_maskstore_epi##bits((void *)(address), (__m256i)(got), (__m256i)(sum))
#define STORE_AVX512(bits, address, got, sum) \
    _mm512_mask_storeu_epi##bits(address, _mm512_test_epi##bits##_mask((__m512i)(got), (__m512i)(got)), (__m512i)(sum))

#define MASKED(way, feature, width, STORE, name, Scalar, bits)                                          \
    __attribute__((target(feature))) static void way##_##name(char *target, char *copy, size_t bytes) { \
        typedef Scalar Sums __attribute__((vector_size(width)));                                        \
        size_t at = 0;                                                                                  \
        for (Sums old, part; at + width <= bytes; at += width) {                                        \
            memcpy(&old, target + at, width);                                                           \
            memcpy(&part, copy + at, width);                                                            \
            STORE(bits, target + at, part != 0, old + part);                                            \
            memset(copy + at, 0, width);                                                                \
        }                                                                                               \
        if (at < bytes) one_by_one_##name(target + at, copy + at, bytes - at);                          \
    }
#define AVX2(...) MASKED(avx2, "avx2", 32, STORE_AVX2, __VA_ARGS__)
#define AVX512(...) MASKED(avx512, "avx512f", 64, STORE_AVX512, __VA_ARGS__)
EACH_TYPE(AVX2)
EACH_TYPE(AVX512)
#endif

TiDrain ti_drain_by(int way, TiSumType type) {
    static const TiDrain portable[] = TABLE(portable);
#if defined(__x86_64__)
    static const TiDrain avx2[] = TABLE(avx2), avx512[] = TABLE(avx512);
    if (way == TI_DRAIN_AVX512 && __builtin_cpu_supports("avx512f")) return avx512[type];
    if (way == TI_DRAIN_AVX2 && __builtin_cpu_supports("avx2")) return avx2[type];
#endif
    return way == TI_DRAIN_PORTABLE ? portable[type] : NULL;
}

TiDrain ti_drain_for(TiSumType type) {
    TiDrain drain = NULL;
    for (int way = TI_DRAIN_WAYS; !drain;) drain = ti_drain_by(--way, type);
    return drain;
}
