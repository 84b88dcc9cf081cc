/* The tables that drive simd/fft.c. They are worked out in double and suit any vector width.
 *
 * A line of n points is a polynomial, and its transform is its value at each z with z^n = c. A pass
 * of radix r splits each block of the line into r shorter ones, the remainders by z^(n/r) - d for
 * each d with d^r = c. It works in place, so the results end up shuffled; the inverse takes them in
 * that order, and a convolution never has to sort them. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GCF_FFT_MAX_PASSES 20

typedef enum {
  /* c = 1: the DFT. */
  GCF_FFT_CYCLIC,
  /* c = i. Give it the first half of 2n real samples as real parts and the second half as imaginary
   * parts: products of such transforms convolve the real samples, except that what wraps around is
   * negated. Overlap-save discards that, so it gets a real transform with nothing to untangle. */
  GCF_FFT_FOLDED,
} GcfFftKind;

typedef struct {
  gfloat re, im;
} GcfFactor;

typedef struct {
  gint radix;
  gint span;                 /* between one butterfly's points; a block has radix * span */
  const GcfFactor *twiddles; /* radix - 1 for each block; NULL if they are all 1 */
} GcfFftPass;

typedef struct {
  GcfFftKind kind;
  gint length;
  gint capacity;         /* the points that a line must have room for, and that the passes cover */
  const gint *positions; /* where frequency k ends up; if folded, k - 1/4 */
  gint n_passes;
  GcfFftPass passes[GCF_FFT_MAX_PASSES];

  /* A length with a prime factor above 5 is done as a convolution with a chirp (Bluestein). */
  const GcfFactor *chirp;          /* length of them, or NULL */
  const GcfFactor *chirp_spectrum; /* capacity of them */
} GcfFftPlan;

/* The radices of the passes for @length, first to last. Returns how many there are, or -1 if
 * @length has a prime factor above 5. */
gint gcf_fft_factorise (gint length, gint radices[GCF_FFT_MAX_PASSES]);

/* A GcfFastLength. */
gint gcf_fft_fast_length (gint least);

/* The most recently used plans. Not thread-safe, though the plans are read-only. */
typedef struct GcfFftPlans GcfFftPlans;

GcfFftPlans *gcf_fft_plans_new (void);
void gcf_fft_plans_free (GcfFftPlans *plans);

/* A plan that belongs to @plans and outlives the next call, or NULL when memory runs out.
 * A folded @length has no prime factor above 5. */
const GcfFftPlan *gcf_fft_plans_get (
    GcfFftPlans *plans, GcfFftKind kind, gint length, GError **error);

G_END_DECLS
