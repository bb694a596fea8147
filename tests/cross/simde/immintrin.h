/*
 * Stands in for the compiler's immintrin.h, so that the x86 kernels' own intrinsics run on any CPU,
 * as SIMDe's plain C. The emulated CPU has every feature, but VNNI only if $EMULATED_VNNI is set.
 */
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/fma.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define target(features) unused
#define __asm__(...) ((void)0)
#define __builtin_cpu_supports(feature)                                                            \
    (strcmp(feature, "avx512vnni") != 0 || getenv("EMULATED_VNNI"))

/* SIMDe 0.7 lacks these three. */
#ifndef _mm512_cvtepi32_pd
#define _mm512_cvtepi32_pd(a) __builtin_convertvector((eight_ints_t)(a), __m512d)
typedef int32_t eight_ints_t __attribute__((vector_size(32)));
#endif

#ifndef _mm512_reduce_add_epi32
static inline int32_t _mm512_reduce_add_epi32(__m512i a)
{
    uint32_t lanes[16];
    memcpy(lanes, &a, sizeof lanes);
    for (size_t i = 1; i < 16; i++)
        lanes[0] += lanes[i];
    return (int32_t)lanes[0];
}

static inline int64_t _mm512_reduce_add_epi64(__m512i a)
{
    return a[0] + a[1] + a[2] + a[3] + a[4] + a[5] + a[6] + a[7];
}
#endif
/* NOLINTEND(bugprone-reserved-identifier) */
