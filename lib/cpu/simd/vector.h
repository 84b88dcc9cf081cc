/* The vector types that this folder is written in. It is compiled once for each instruction set,
 * which GCF_ISA names, and only this file knows the difference. */
#pragma once

#include "lib/device/prefetch.h"

#include <math.h>
#include <string.h>

/* Ends the declaration of a function that other files call, and keeps its compilations apart. */
#define GCF_PER_ISA(name) __asm__(#name "_" G_STRINGIFY (GCF_ISA))

/* UNROLLED goes before a loop of a few constant steps, so that the arrays it indexes stay in
 * registers. Instrumenting all the copies that these make would take minutes. */
#ifdef GCF_SANITIZED
#define VEC_INLINE static inline
#define UNROLLED
#define UNROLLED_BY_FOUR
#else
#define VEC_INLINE static inline __attribute__ ((always_inline))
#define UNROLLED_BY_FOUR _Pragma ("GCC unroll 4")
#ifdef __clang__
#define UNROLLED _Pragma ("unroll")
#else
#define UNROLLED _Pragma ("GCC unroll 16")
#endif
#endif

#define FOUR_LANES(f, first) f ((first)), f ((first) + 1), f ((first) + 2), f ((first) + 3)

#if defined(__AVX512F__)
#define LANES 16
#define EACH_LANE(f) FOUR_LANES (f, 0), FOUR_LANES (f, 4), FOUR_LANES (f, 8), FOUR_LANES (f, 12)
#define X86(name) _mm512_##name
#define X86_INTEGERS __m512i
#elif defined(__AVX2__)
#define LANES 8
#define EACH_LANE(f) FOUR_LANES (f, 0), FOUR_LANES (f, 4)
#define X86(name) _mm256_##name
#define X86_INTEGERS __m256i
#else
#define LANES 4
#define EACH_LANE(f) FOUR_LANES (f, 0)
#ifdef __SSE2__
#define X86(name) _mm_##name
#endif
#endif

/* On x86 a compiler would rather load a vector again for each use than spend a register on it. */
#ifdef X86
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define KEEP_IN_REGISTER(vector) (void) (vector)
#endif

#ifdef X86
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef gfloat Vec __attribute__ ((vector_size (4 * LANES)));
typedef gint32 Ints __attribute__ ((vector_size (4 * LANES))); /* also what comparisons give */
typedef guint32 Bits __attribute__ ((vector_size (4 * LANES)));

/* Lane i of the result is lane index (i) of @a followed by @b. */
#ifdef __clang__
#define SHUFFLE(a, b, index) __builtin_shufflevector (a, b, EACH_LANE (index))
#else
#define SHUFFLE(a, b, index) __builtin_shuffle (a, b, (Ints){ EACH_LANE (index) })
#endif

/* How far down to prefetch rows that are too short and far apart for the processor to foresee. */
#define ROWS_AHEAD 8

/* Loads and stores need no alignment. */

typedef gfloat LooseVec __attribute__ ((vector_size (4 * LANES), aligned (1), may_alias));

VEC_INLINE Vec
vec_load (gconstpointer from)
{
  return *(const LooseVec *) from;
}

VEC_INLINE void
vec_store (gpointer to, Vec value)
{
  *(LooseVec *) to = value;
}

VEC_INLINE Ints
ints_load (const gint32 *from)
{
  return (Ints) vec_load (from);
}

/* The first @count lanes, which may be none or more than all; the rest are 0. */
VEC_INLINE Vec
vec_load_some (const gfloat *from, gint count)
{
  Vec value = { 0 };

  if (count >= LANES)
    return vec_load (from);
  if (count > 0)
    memcpy (&value, from, count * sizeof (gfloat));
  return value;
}

VEC_INLINE void
vec_store_some (gfloat *to, Vec value, gint count)
{
  if (count >= LANES)
    vec_store (to, value);
  else if (count > 0)
    memcpy (to, &value, count * sizeof (gfloat));
}

/* Arithmetic that C has no operator for. */

VEC_INLINE Vec
vec_splat (gfloat value)
{
  return value - (Vec){ 0 };
}

VEC_INLINE Vec
vec_select (Ints condition, Vec if_true, Vec if_false)
{
  return (Vec) ((condition & (Ints) if_true) | (~condition & (Ints) if_false));
}

/* A bit for each lane of a comparison, the first lowest. */
VEC_INLINE guint
ints_to_bits (Ints condition)
{
#if defined(__AVX512F__)
  return _mm512_movepi32_mask ((__m512i) condition);
#elif defined(X86)
  return X86 (movemask_ps) ((Vec) condition);
#else
  guint bits = 0;

  for (gint i = 0; i < LANES; i++)
    bits |= (guint) condition[i] & 1U << i;
  return bits;
#endif
}

/* Both give @limit where @value is NaN. */
VEC_INLINE Vec
vec_max (Vec value, gfloat limit)
{
#ifdef X86
  return X86 (max_ps) (value, vec_splat (limit));
#else
  return vec_select (value > limit, value, vec_splat (limit));
#endif
}

VEC_INLINE Vec
vec_min (Vec value, gfloat limit)
{
#ifdef X86
  return X86 (min_ps) (value, vec_splat (limit));
#else
  return vec_select (value < limit, value, vec_splat (limit));
#endif
}

VEC_INLINE Vec
vec_clamp (Vec value, gfloat low, gfloat high)
{
  return vec_min (vec_max (value, low), high);
}

VEC_INLINE Vec
vec_larger (Vec one, Vec other)
{
#ifdef X86
  return X86 (max_ps) (one, other);
#else
  return vec_select (one > other, one, other);
#endif
}

VEC_INLINE Vec
vec_divide (Vec dividend, Vec divisor)
{
  return dividend / divisor;
}

VEC_INLINE Vec
vec_abs (Vec value)
{
  return (Vec) ((Ints) value & G_MAXINT32);
}

VEC_INLINE gboolean
ints_any (Ints conditions)
{
  gint32 any = 0;

  for (gint lane = 0; lane < LANES; lane++)
    any |= conditions[lane];
  return any != 0;
}

VEC_INLINE Vec
vec_sqrt (Vec value)
{
  for (gint lane = 0; lane < LANES; lane++)
    value[lane] = sqrtf (value[lane]);
  return value;
}

VEC_INLINE Vec
vec_from_ints (Ints value)
{
  return __builtin_convertvector(value, Vec);
}

/* To the nearest, ties to even. */
VEC_INLINE Ints
vec_round (Vec value)
{
#ifdef X86
  return (Ints) X86 (cvtps_epi32) (value);
#elif defined(__aarch64__)
  return vcvtnq_s32_f32 (value);
#else
  for (gint lane = 0; lane < LANES; lane++)
    value[lane] = rintf (value[lane]);
  return __builtin_convertvector(value, Ints);
#endif
}

/* The larger of each of @peaks and the magnitude of each of @values. NaN is above infinity. */
VEC_INLINE Vec
vec_raise_peaks (Vec peaks, Vec values)
{
  const Ints magnitudes = (Ints) values & G_MAXINT32;

#if LANES > 4
  return (Vec) X86 (max_epi32) ((X86_INTEGERS) peaks, (X86_INTEGERS) magnitudes);
#else
  return vec_select (magnitudes > (Ints) peaks, (Vec) magnitudes, peaks);
#endif
}

VEC_INLINE gfloat
vec_highest_peak (Vec peaks)
{
  gint highest = 0;

  for (gint lane = 1; lane < LANES; lane++)
    highest = ((Ints) peaks)[lane] > ((Ints) peaks)[highest] ? lane : highest;
  return peaks[highest];
}

/* LANES doubles. */

typedef gdouble Doubles __attribute__ ((vector_size (4 * LANES)));
typedef gfloat HalfVec __attribute__ ((vector_size (2 * LANES), aligned (1), may_alias));

typedef struct {
  Doubles low, high;
} WideVec;

VEC_INLINE WideVec
wide_load (const gfloat *from)
{
  const HalfVec low = *(const HalfVec *) from, high = *(const HalfVec *) (from + LANES / 2);

#if LANES > 4
  return (WideVec){ X86 (cvtps_pd) (low), X86 (cvtps_pd) (high) };
#else
  return (WideVec){ __builtin_convertvector(low, Doubles), __builtin_convertvector(high, Doubles) };
#endif
}

VEC_INLINE Vec
wide_to_vec (WideVec value)
{
#if LANES == 16
  return _mm512_insertf32x8 (
      _mm512_castps256_ps512 (_mm512_cvtpd_ps (value.low)), _mm512_cvtpd_ps (value.high), 1);
#elif LANES == 8
  return _mm256_set_m128 (_mm256_cvtpd_ps (value.high), _mm256_cvtpd_ps (value.low));
#else
  return (Vec){ (gfloat) value.low[0], (gfloat) value.low[1], (gfloat) value.high[0],
    (gfloat) value.high[1] };
#endif
}

VEC_INLINE WideVec
wide_add (WideVec a, WideVec b)
{
  return (WideVec){ a.low + b.low, a.high + b.high };
}

VEC_INLINE WideVec
wide_subtract (WideVec a, WideVec b)
{
  return (WideVec){ a.low - b.low, a.high - b.high };
}

/* Moving lanes about. */

#define SAME_LANE(i) (i)
#define LANE_NUMBERS ((Ints){ EACH_LANE (SAME_LANE) })

#define LOOK_UP_SIZE 8

/* Each lane gets table[index % LOOK_UP_SIZE]. */
VEC_INLINE Vec
vec_look_up (const gfloat table[LOOK_UP_SIZE], Bits index)
{
#if LANES == 16
  return _mm512_permutexvar_ps ((__m512i) index, _mm512_broadcast_f32x8 (_mm256_loadu_ps (table)));
#elif LANES == 8
  return _mm256_permutevar8x32_ps (vec_load (table), (__m256i) index);
#else
  Vec entries = { 0 };

  for (gint lane = 0; lane < LANES; lane++)
    entries[lane] = table[index[lane] % LOOK_UP_SIZE];
  return entries;
#endif
}

#define EVEN_LANE(i) (2 * (i))
#define ODD_LANE(i) (2 * (i) + 1)
#define ZIP_LOW_LANE(i) ((i) / 2 + (i) % 2 * LANES)
#define ZIP_HIGH_LANE(i) (ZIP_LOW_LANE (i) + LANES / 2)

VEC_INLINE Vec
vec_evens (Vec first, Vec second)
{
  return SHUFFLE (first, second, EVEN_LANE);
}

VEC_INLINE Vec
vec_odds (Vec first, Vec second)
{
  return SHUFFLE (first, second, ODD_LANE);
}

/* The two halves of evens[0], odds[0], evens[1], odds[1], ... */
VEC_INLINE Vec
vec_zip_low (Vec evens, Vec odds)
{
  return SHUFFLE (evens, odds, ZIP_LOW_LANE);
}

VEC_INLINE Vec
vec_zip_high (Vec evens, Vec odds)
{
  return SHUFFLE (evens, odds, ZIP_HIGH_LANE);
}

/* The sum of a long row of integers up to each of them, which comes a vector at a time. A lane's
 * total grows by the last LANES values, and those are added up by doubling. Sums wrap around. */
typedef struct {
  Bits totals;
  Bits ones, twos, fours, eights; /* the last vector's sums of so many values */
} RunningSum;

#define ONE_LANE_BACK(i) ((i) + LANES - 1)
#define TWO_LANES_BACK(i) ((i) + LANES - 2)
#define FOUR_LANES_BACK(i) ((i) + LANES - 4)
#define EIGHT_LANES_BACK(i) ((i) + LANES - 8)

VEC_INLINE Bits
running_sum_add (RunningSum *sum, Bits values)
{
  const RunningSum last = *sum;

  sum->ones = values;
  values = sum->twos = values + SHUFFLE (last.ones, values, ONE_LANE_BACK);
  values = sum->fours = values + SHUFFLE (last.twos, values, TWO_LANES_BACK);
#if LANES > 4
  values = sum->eights = values + SHUFFLE (last.fours, values, FOUR_LANES_BACK);
#endif
#if LANES > 8
  values += SHUFFLE (last.eights, values, EIGHT_LANES_BACK);
#endif
  return sum->totals += values;
}

/* Four floats from each of @from, @from + @step, ... */
VEC_INLINE Vec
vec_load_quads (const gfloat *from, gsize step)
{
#if LANES == 16
  Vec value = _mm512_castps128_ps512 (_mm_loadu_ps (from));

  value = _mm512_insertf32x4 (value, _mm_loadu_ps (from + step), 1);
  value = _mm512_insertf32x4 (value, _mm_loadu_ps (from + 2 * step), 2);
  return _mm512_insertf32x4 (value, _mm_loadu_ps (from + 3 * step), 3);
#elif LANES == 8
  return _mm256_loadu2_m128 (from + step, from);
#else
  return vec_load (from);
#endif
}

/* These stay within each group of four lanes, which is what processors do fastest. */
#define QUAD_EVEN_LANE(i) ((i) / 4 * 4 + (i) % 2 * 2 + (i) / 2 % 2 * LANES)
#define QUAD_ODD_LANE(i) (QUAD_EVEN_LANE (i) + 1)

/* Transposes LANES rows of LANES floats. Steps are in floats, from row to row. */
VEC_INLINE void
vec_transpose (gfloat *to, gsize to_step, const gfloat *from, gsize from_step)
{
  UNROLLED
  for (gsize column = 0; column < LANES; column += 4) {
    Vec rows[4];

    UNROLLED
    for (gsize row = 0; row < 4; row++)
      rows[row] = vec_load_quads (from + row * from_step + column, 4 * from_step);

    const Vec top_evens = SHUFFLE (rows[0], rows[1], QUAD_EVEN_LANE);
    const Vec top_odds = SHUFFLE (rows[0], rows[1], QUAD_ODD_LANE);
    const Vec bottom_evens = SHUFFLE (rows[2], rows[3], QUAD_EVEN_LANE);
    const Vec bottom_odds = SHUFFLE (rows[2], rows[3], QUAD_ODD_LANE);

    vec_store (to + column * to_step, SHUFFLE (top_evens, bottom_evens, QUAD_EVEN_LANE));
    vec_store (to + (column + 1) * to_step, SHUFFLE (top_odds, bottom_odds, QUAD_EVEN_LANE));
    vec_store (to + (column + 2) * to_step, SHUFFLE (top_evens, bottom_evens, QUAD_ODD_LANE));
    vec_store (to + (column + 3) * to_step, SHUFFLE (top_odds, bottom_odds, QUAD_ODD_LANE));
  }
}

/* LANES unsigned integers of @size bytes each (1, 2 or 4), one to a lane. */

typedef guint8 Bytes __attribute__ ((vector_size (LANES)));
typedef guint16 Words __attribute__ ((vector_size (2 * LANES)));

VEC_INLINE Bits
bits_load (const guint8 *from, gint size)
{
  if (size == 4)
    return (Bits) vec_load (from);
#if LANES == 16
  return (Bits) (size == 1 ? _mm512_cvtepu8_epi32 (_mm_loadu_si128 ((gconstpointer) from))
                           : _mm512_cvtepu16_epi32 (_mm256_loadu_si256 ((gconstpointer) from)));
#elif LANES == 8
  return (Bits) (size == 1 ? _mm256_cvtepu8_epi32 (_mm_loadu_si64 (from))
                           : _mm256_cvtepu16_epi32 (_mm_loadu_si128 ((gconstpointer) from)));
#elif defined(X86)
  const __m128i zero = _mm_setzero_si128 ();
  gint32 bytes;

  memcpy (&bytes, from, sizeof bytes);
  return (Bits) _mm_unpacklo_epi16 (
      size == 1 ? _mm_unpacklo_epi8 (_mm_cvtsi32_si128 (bytes), zero) : _mm_loadu_si64 (from),
      zero);
#else
  Bytes bytes;
  Words words;

  if (size == 1) {
    memcpy (&bytes, from, sizeof bytes);
    words = __builtin_convertvector(bytes, Words);
  } else {
    memcpy (&words, from, sizeof words);
  }
  return __builtin_convertvector(words, Bits);
#endif
}

/* Each lane must fit in @size bytes. */
VEC_INLINE void
bits_store (guint8 *to, Bits value, gint size)
{
  if (size == 4) {
    vec_store (to, (Vec) value);
    return;
  }
#if LANES == 16
  if (size == 1)
    _mm_storeu_si128 ((gpointer) to, _mm512_cvtepi32_epi8 ((__m512i) value));
  else
    _mm256_storeu_si256 ((gpointer) to, _mm512_cvtepi32_epi16 ((__m512i) value));
#elif defined(X86)
#if LANES == 8
  const __m128i words = _mm_packus_epi32 (
      _mm256_castsi256_si128 ((__m256i) value), _mm256_extracti128_si256 ((__m256i) value, 1));
#else
  /* SSE2 packs only signed integers. */
  const __m128i extended = (__m128i) (size == 1 ? (Ints) value : (Ints) (value << 16) >> 16);
  const __m128i words = _mm_packs_epi32 (extended, extended);
#endif
  const __m128i packed = size == 1 ? _mm_packus_epi16 (words, words) : words;

  memcpy (to, &packed, (gsize) size * LANES);
#else
  const Words words = __builtin_convertvector(value, Words);
  const Bytes bytes = __builtin_convertvector(words, Bytes);

  memcpy (to, size == 1 ? (gconstpointer) &bytes : &words, (gsize) size * LANES);
#endif
}

/* The same for the bytes of four vectors in a row, which AVX2 narrows for little more than one. */
VEC_INLINE void
bits_store_four (guint8 *to, const Bits values[4])
{
#if LANES == 8
  const __m256i bytes =
      _mm256_packus_epi16 (_mm256_packus_epi32 ((__m256i) values[0], (__m256i) values[1]),
          _mm256_packus_epi32 ((__m256i) values[2], (__m256i) values[3]));

  vec_store (
      to, (Vec) _mm256_permutevar8x32_epi32 (bytes, _mm256_setr_epi32 (0, 4, 1, 5, 2, 6, 3, 7)));
#else
  UNROLLED
  for (gsize i = 0; i < 4; i++)
    bits_store (to + i * LANES, values[i], 1);
#endif
}
