/* The kernels for AVX2 with FMA: 16 registers of four doubles. */
#include "perceptron/tuned/isa.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))
#define KERNEL static inline __attribute__((always_inline)) TARGET

enum {
    LANES = 4,
    SUMS = 12,
};
typedef double vec_t __attribute__((vector_size(LANES * sizeof(double))));

KERNEL vec_t vec_all(double value)
{
    return _mm256_set1_pd(value);
}

KERNEL vec_t vec_fma(vec_t a, vec_t b, vec_t c)
{
    return _mm256_fmadd_pd(a, b, c);
}

KERNEL vec_t vec_in_register(vec_t value)
{
    __asm__("" : "+v"(value));
    return value;
}

KERNEL vec_t vec_pixels(const uint8_t *pixels)
{
    int32_t four = 0;
    __builtin_memcpy(&four, pixels, sizeof four);
    return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(four)));
}

KERNEL vec_t vec_totals(const vec_t v[LANES])
{
    const vec_t a = _mm256_hadd_pd(v[0], v[1]);
    const vec_t b = _mm256_hadd_pd(v[2], v[3]);
    return _mm256_permute2f128_pd(a, b, 0x20) + _mm256_permute2f128_pd(a, b, 0x31);
}

#include "perceptron/tuned/kernels.h"

typedef int32_t ints_t __attribute__((vector_size(sizeof(__m256i))));

/* Adds the total of each of four vectors to `totals`. */
KERNEL void add_totals(int64_t *totals, const ints_t v[4])
{
    const __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32((__m256i)v[0], (__m256i)v[1]),
                                             _mm256_hadd_epi32((__m256i)v[2], (__m256i)v[3]));
    const __m128i four =
        _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    __m256i *const place = (__m256i *)totals;
    _mm256_storeu_si256(place, _mm256_loadu_si256(place) + _mm256_cvtepi32_epi64(four));
}

KERNEL __m256i sixteen_pixels(const uint8_t *pixels)
{
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)pixels));
}

/* Rows [from, to) of the Gram matrix. One vpmaddwd multiplies 16 pairs of pixels. */
KERNEL void add_gram_rows(block_t *block, size_t first, size_t length, size_t from, size_t to)
{
    ints_t sums[BLOCK][BLOCK] = {0};
    const uint8_t *const pixels = block->pixels;
    const size_t stride = block->stride;
    for (size_t i = first; i < first + length; i += 16) {
        __m256i rows[BLOCK];
        UNROLLED
        for (size_t a = to; a-- > 0;) {
            rows[a] = sixteen_pixels(pixels + a * stride + i);
            UNROLLED
            for (size_t b = a < from ? from : a + 1; b < to; b++) {
                sums[b][a] += (ints_t)_mm256_madd_epi16(rows[b], rows[a]);
                /* Added now, or gcc would make all the products first, and run out of registers. */
                __asm__("" : "+v"(sums[b][a]));
            }
        }
    }
    UNROLLED
    for (size_t b = from; b < to; b++) {
        UNROLLED
        for (size_t a = 0; a < b; a += 4)
            add_totals(&block->gram[b][a], &sums[b][a]);
    }
}

/* In three passes, because 28 sums do not fit in 16 registers. */
TARGET void avx2_add_gram(block_t *block, size_t first, size_t length)
{
    add_gram_rows(block, first, length, 1, 5);
    add_gram_rows(block, first, length, 5, 7);
    add_gram_rows(block, first, length, 7, BLOCK);
}

static bool is_supported(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

const isa_t isa_avx2 = {
    .name = "avx2",
    .lanes = LANES,
    .pixel_step = 16,
    .is_supported = is_supported,
    .add_gram = avx2_add_gram,
    .dense = &dense,
    .sparse = &sparse,
    .learn = learn,
    .count_by_fma = count_by_fma,
};
#endif
