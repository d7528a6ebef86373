/* vector.h - loops over columns, compiled twice: portably, and for AVX2.
 *
 *     VECTOR_BODY void add_body(size_t count, double *restrict sums, ...) { for (...) ... }
 *     VECTOR_FUNCTION(add, (size_t count, double *sums, ...), (count, sums, ...))
 *
 * defines add(cycle, count, sums, ...). Each lane does the same IEEE operations in the same order
 * as the portable loop, so the two give the same bits.
 *
 * gcc leaves a loop scalar, without a word, if it chooses by a flag or has several conditions. So
 * such choices are made outside the loop or by arithmetic, and a test reads the machine code. */
#ifndef TEPHRA_CORE_CYCLE_VECTOR_H
#define TEPHRA_CORE_CYCLE_VECTOR_H

#include "core/cycle/cycle.h"

#if defined(__x86_64__)
#define VECTOR_TARGET __attribute__((target("avx2")))
#define VECTOR_IS_AVAILABLE() __builtin_cpu_supports("avx2")
#else
#define VECTOR_TARGET
#define VECTOR_IS_AVAILABLE() false
#endif

#define VECTOR_BODY static inline __attribute__((always_inline))
#define VECTOR_UNWRAP(...) __VA_ARGS__

#define VECTOR_FUNCTION(name, parameters, arguments)                      \
    VECTOR_TARGET static void name##_wide parameters                      \
    {                                                                     \
        name##_body arguments;                                            \
    }                                                                     \
    static void name(const struct cycle *cycle, VECTOR_UNWRAP parameters) \
    {                                                                     \
        if (cycle->vectorised)                                            \
            name##_wide arguments;                                        \
        else                                                              \
            name##_body arguments;                                        \
    }

/* Truncates a value known to fit 32 bits, in a way that every instruction set can vectorise. */
VECTOR_BODY double vector_truncate(double value)
{
    return (double)(int32_t)value;
}

#endif
