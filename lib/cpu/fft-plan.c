#include "lib/cpu/fft-plan.h"

#include "lib/error.h"
#include "lib/kernel/fft.h"

#include <math.h>
#include <string.h>

#define MAX_CACHED_PLANS 24

struct GcfFftPlans {
  GQueue recent; /* newest first */
};

/* 4 is fastest, since it fits in 16 registers; 6 and 8 use up a spare 2 without a pass for it. */
static gint
first_radix (gint length)
{
  const gboolean spare_two = g_bit_nth_lsf (length, -1) % 2 != 0;

  if (length % 5 == 0)
    return 5;
  if (length % 3 == 0)
    return spare_two || length % 18 == 0 ? 6 : 3;
  if (spare_two)
    return length % 8 == 0 ? 8 : 2;
  return 4;
}

gint
gcf_fft_factorise (gint length, gint radices[GCF_FFT_MAX_PASSES])
{
  gint n_passes = 0;

  while (length > 1) {
    const gint radix = first_radix (length);

    if (length % radix != 0)
      return -1;
    radices[n_passes++] = radix;
    length /= radix;
  }
  return n_passes;
}

gint
gcf_fft_fast_length (gint least)
{
  /* Lengths with few factors of 2 take more passes than they save in points. */
  const gint multiple = least > 64 ? 8 : 1;

  return multiple * gcf_fft_length ((least + multiple - 1) / multiple);
}

static GcfComplex
clockwise (gdouble turns)
{
  return (GcfComplex){ cos (2 * G_PI * turns), -sin (2 * G_PI * turns) };
}

static GcfFactor
to_factor (GcfComplex value)
{
  return (GcfFactor){ (gfloat) value[0], (gfloat) value[1] };
}

/* The c of @block, as turns clockwise, once @n_passes have split the line. */
static gdouble
block_turns (const GcfFftPlan *plan, gint n_passes, gint block)
{
  gdouble turns = 0, weight = 1;

  while (n_passes-- > 0) {
    const gint radix = plan->passes[n_passes].radix;

    weight /= radix;
    turns += weight * (block % radix);
    block /= radix;
  }
  return turns + (plan->kind == GCF_FFT_FOLDED ? -0.25 * weight : 0);
}

/* Uses fewer than plan->capacity of @twiddles. */
static void
fill_passes (GcfFftPlan *plan, GcfFactor *twiddles)
{
  gint radices[GCF_FFT_MAX_PASSES];
  gint n_blocks = 1;

  plan->n_passes = gcf_fft_factorise (plan->capacity, radices);
  for (gint i = 0; i < plan->n_passes; i++) {
    const gint radix = radices[i];

    plan->passes[i] = (GcfFftPass){
      .radix = radix,
      .span = plan->capacity / n_blocks / radix,
      /* The last pass of a correlation reads its twiddles even if it is the first too. */
      .twiddles = i == 0 && plan->n_passes > 1 && plan->kind == GCF_FFT_CYCLIC ? NULL : twiddles,
    };
    for (gint block = 0; block < n_blocks; block++) {
      const gdouble turns = block_turns (plan, i, block) / radix;

      for (gint point = 1; point < radix; point++)
        *twiddles++ = to_factor (clockwise (point * turns));
    }
    n_blocks *= radix;
  }
}

/* Where @position's frequency stands in the usual order, after the passes. */
static gint
frequency_at (const GcfFftPlan *plan, gint position)
{
  return (gint) lround (block_turns (plan, plan->n_passes, position) * plan->capacity);
}

static gboolean
fill_chirp (GcfFftPlan *plan, GcfFactor *chirp, GcfFactor *spectrum)
{
  g_autoptr (GcfFft) fft = gcf_fft_new (plan->capacity);

  if (!fft)
    return FALSE;
  memset (fft->data, 0, plan->capacity * sizeof *fft->data);
  for (gint64 i = 0; i < plan->length; i++) {
    const gint64 period = 2 * (gint64) plan->length;
    const GcfComplex value = clockwise ((gdouble) (i * i % period) / (gdouble) period);

    chirp[i] = to_factor (value);
    fft->data[i] = fft->data[(plan->capacity - i) % plan->capacity] =
        gcf_complex_conjugate (value) / (gdouble) plan->capacity;
  }
  gcf_fft_run (fft);
  for (gint i = 0; i < plan->capacity; i++)
    spectrum[i] = to_factor (fft->data[frequency_at (plan, i)]);
  plan->chirp = chirp;
  plan->chirp_spectrum = spectrum;
  return TRUE;
}

/* One allocation, tables included. */
static GcfFftPlan *
plan_new (GcfFftKind kind, gint length)
{
  gint radices[GCF_FFT_MAX_PASSES];
  const gboolean smooth = gcf_fft_factorise (length, radices) >= 0;
  const gint capacity = smooth ? length : gcf_fft_fast_length (2 * length - 1);
  const gsize n_factors = smooth ? (gsize) capacity : 2 * (gsize) capacity + length;
  g_autofree GcfFftPlan *plan =
      g_try_malloc (sizeof *plan + n_factors * sizeof (GcfFactor) + length * sizeof (gint));

  if (!plan)
    return NULL;

  GcfFactor *factors = (GcfFactor *) (plan + 1);
  gint *positions = (gint *) (factors + n_factors);

  *plan =
      (GcfFftPlan){ .kind = kind, .length = length, .capacity = capacity, .positions = positions };
  fill_passes (plan, factors);
  for (gint i = 0; i < length; i++)
    positions[smooth ? frequency_at (plan, i) : i] = i;
  if (!smooth && !fill_chirp (plan, factors + capacity, factors + capacity + length))
    return NULL;
  return g_steal_pointer (&plan);
}

GcfFftPlans *
gcf_fft_plans_new (void)
{
  return g_new0 (GcfFftPlans, 1);
}

void
gcf_fft_plans_free (GcfFftPlans *plans)
{
  g_queue_clear_full (&plans->recent, g_free);
  g_free (plans);
}

const GcfFftPlan *
gcf_fft_plans_get (GcfFftPlans *plans, GcfFftKind kind, gint length, GError **error)
{
  for (GList *link = plans->recent.head; link; link = link->next) {
    const GcfFftPlan *known = link->data;

    if (known->kind == kind && known->length == length) {
      g_queue_unlink (&plans->recent, link);
      g_queue_push_head_link (&plans->recent, link);
      return known;
    }
  }

  GcfFftPlan *plan = plan_new (kind, length);
  if (!plan) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of memory for a transform of %d points. Use a smaller frame or kernel.", length);
    return NULL;
  }
  g_queue_push_head (&plans->recent, plan);
  if (plans->recent.length > MAX_CACHED_PLANS)
    g_free (g_queue_pop_tail (&plans->recent));
  return plan;
}
