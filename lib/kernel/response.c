#include "lib/kernel/response.h"

#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/kernel/direction.h"
#include "lib/kernel/synthesis.h"

#define MAX_REACH 1024

/* The grid is this many reaches long, so what wraps around it is far down the response's tail. */
#define GRID_REACHES 4

/* Rounds up as exact arithmetic would: in doubles, 0.4 * 3 / 0.1 is a hair above 12. */
static gint
reach_up_to (gdouble reach, gint cap)
{
  return (gint) fmin (ceil (reach * (1 - 1e-12)), cap);
}

/* Fills in the window of an axis of 2 * @reach + 1 taps, and returns its sum. */
static gdouble
fill_window (gdouble *window, gint reach)
{
  gdouble sum = 0;

  for (gint d = -reach; d <= reach; d++) {
    const gdouble t = ABS (d) / (reach + 1.0);

    window[d + reach] = t < 0.5 ? 1 : 0.5 + 0.5 * cos (2 * G_PI * (t - 0.5));
    sum += window[d + reach];
  }
  return sum;
}

/* Fades a plane out towards its edges, and gives it the sum that a flat picture must see. */
static void
taper (GcfTaps *taps, gint plane, gdouble wanted_sum)
{
  g_autofree gdouble *window_x = g_new0 (gdouble, taps->width);
  g_autofree gdouble *window_y = g_new0 (gdouble, taps->height);
  const gdouble window_sum =
      fill_window (window_x, taps->anchor_x) * fill_window (window_y, taps->anchor_y);
  gdouble sum = 0;

  for (gint y = 0; y < taps->height; y++) {
    const gdouble *row = gcf_taps_row (taps, plane, y);
    for (gint x = 0; x < taps->width; x++)
      sum += row[x] * window_x[x] * window_y[y];
  }

  const gdouble lift = (wanted_sum - sum) / window_sum;
  for (gint y = 0; y < taps->height; y++) {
    gdouble *row = gcf_taps_row (taps, plane, y);
    for (gint x = 0; x < taps->width; x++)
      row[x] = (row[x] + lift) * window_x[x] * window_y[y];
  }
}

/* Fills in a plane of @taps, whose size sets the reach. @input may be NULL. */
static gboolean
realise (GcfTaps *taps, gint plane, GcfResponseFunc response, gconstpointer data,
    const GcfTaps *input, GError **error)
{
  const GcfSynthesis synthesis = {
    .width = gcf_fft_length (GRID_REACHES * taps->anchor_x),
    .height = gcf_fft_length (GRID_REACHES * taps->anchor_y),
    .response = response,
    .data = data,
    .plane = plane,
    .inputs = { input },
  };
  gdouble at_zero = 0;

  if (!gcf_synthesize (&synthesis, taps, &at_zero, error))
    return FALSE;
  taper (taps, plane, at_zero);
  return TRUE;
}

/* Square taps for a response whose narrowest feature is @detail cycles per pixel wide. */
static GcfTaps *
realise_shape (GcfResponseFunc response, gconstpointer data, gdouble detail, GError **error)
{
  const gint side = 2 * reach_up_to (4 / detail, MAX_REACH) + 1;
  g_autoptr (GcfTaps) taps = gcf_taps_new (side, side, 1, error);

  return taps && realise (taps, 0, response, data, NULL, error) ? g_steal_pointer (&taps) : NULL;
}

static gdouble
radial_frequency (const GcfBin *bin)
{
  return sqrt (bin->fx * bin->fx + bin->fy * bin->fy);
}

static gdouble
butterworth (gdouble ratio)
{
  return 1 / (1 + ratio * ratio * ratio * ratio);
}

static GcfComplex
lowpass_response (const GcfBin *bin, gconstpointer data)
{
  const GcfRecipe *recipe = data;

  return (GcfComplex){ butterworth (radial_frequency (bin) / recipe->frequency) };
}

GcfTaps *
gcf_response_lowpass (const GcfRecipe *recipe, GError **error)
{
  return realise_shape (lowpass_response, recipe, recipe->frequency, error);
}

static GcfComplex
highpass_response (const GcfBin *bin, gconstpointer data)
{
  return (GcfComplex){ 1 } - lowpass_response (bin, data);
}

GcfTaps *
gcf_response_highpass (const GcfRecipe *recipe, GError **error)
{
  return realise_shape (highpass_response, recipe, recipe->frequency, error);
}

static GcfComplex
bandpass_response (const GcfBin *bin, gconstpointer data)
{
  const GcfRecipe *recipe = data;
  const gdouble rho = radial_frequency (bin), centre = recipe->frequency;

  if (rho == 0)
    return (GcfComplex){ 0 };
  return (GcfComplex){ butterworth ((rho - centre * centre / rho) / recipe->bandwidth) };
}

GcfTaps *
gcf_response_bandpass (const GcfRecipe *recipe, GError **error)
{
  const gdouble centre = recipe->frequency, half_width = recipe->bandwidth / 2;
  const gdouble lower_edge = centre * centre / (hypot (centre, half_width) + half_width);

  return realise_shape (bandpass_response, recipe, fmin (recipe->bandwidth, lower_edge), error);
}

typedef struct {
  gdouble fx, fy, bandwidth;
} Notch;

static gdouble
notch_gain (gdouble dx, gdouble dy, gdouble bandwidth)
{
  const gdouble x = 2 * (dx - rint (dx)) / bandwidth, y = 2 * (dy - rint (dy)) / bandwidth;
  const gdouble exponent = x * x + y * y;

  /* Most bins are so far from the notch that a double cannot tell their gain from 1. */
  return exponent > DBL_MANT_DIG ? 1 : 1 - exp2 (-exponent);
}

static GcfComplex
notch_response (const GcfBin *bin, gconstpointer data)
{
  const Notch *notch = data;

  return (GcfComplex){ notch_gain (bin->fx - notch->fx, bin->fy - notch->fy, notch->bandwidth) *
    notch_gain (bin->fx + notch->fx, bin->fy + notch->fy, notch->bandwidth) };
}

GcfTaps *
gcf_response_notch (const GcfRecipe *recipe, GError **error)
{
  const GcfDirection normal = gcf_direction (recipe->angle);
  const Notch notch = { recipe->frequency * normal.x, recipe->frequency * normal.y,
    recipe->bandwidth };

  return realise_shape (notch_response, &notch, recipe->bandwidth, error);
}

GcfTaps *
gcf_response_ramp (gint frame_width, GError **error)
{
  const gint reach = MAX (frame_width, 1) - 1;
  GcfTaps *taps = gcf_taps_new_wide (2 * (guint64) reach + 1, 1, 1, error);

  if (!taps)
    return NULL;
  taps->values[reach] = 0.25;
  for (gint d = 1; d <= reach; d += 2)
    taps->values[reach - d] = taps->values[reach + d] = -1 / (G_PI * d * G_PI * d);
  return taps;
}

typedef struct {
  const GcfTaps *gains;
  gint plane;
} GainPlane;

/* The two of an axis's @n gains that @frequency lies between, and how far it is from the first. */
typedef struct {
  gint first, second;
  gdouble fraction;
} Neighbours;

static Neighbours
find_neighbours (gdouble frequency, gint n)
{
  const gint zero = n / 2;
  const gdouble position = frequency * n + zero + n; /* a period on, to be positive */
  const gint index = (gint) position;

  return (Neighbours){ index % n, (index + 1) % n, position - index };
}

static gdouble
interpolate (const GainPlane *plane, gdouble fx, gdouble fy)
{
  const Neighbours x = find_neighbours (fx, plane->gains->width);
  const Neighbours y = find_neighbours (fy, plane->gains->height);
  const gdouble *upper = gcf_taps_row (plane->gains, plane->plane, y.first);
  const gdouble *lower = gcf_taps_row (plane->gains, plane->plane, y.second);
  const gdouble above = upper[x.first] + x.fraction * (upper[x.second] - upper[x.first]);
  const gdouble below = lower[x.first] + x.fraction * (lower[x.second] - lower[x.first]);

  return above + y.fraction * (below - above);
}

static GcfComplex
gains_response (const GcfBin *bin, gconstpointer data)
{
  return (GcfComplex){
    (interpolate (data, bin->fx, bin->fy) + interpolate (data, -bin->fx, -bin->fy)) / 2
  };
}

static gint
side_for_gains (gint n)
{
  return n > 1 ? 2 * MIN (4 * n, MAX_REACH) + 1 : 1;
}

GcfTaps *
gcf_response_from_gains (const GcfTaps *gains, GError **error)
{
  g_autoptr (GcfTaps) taps = gcf_taps_new (
      side_for_gains (gains->width), side_for_gains (gains->height), gains->n_planes, error);

  for (gint plane = 0; taps && plane < taps->n_planes; plane++) {
    if (!realise (taps, plane, gains_response, &(GainPlane){ gains, plane }, NULL, error))
      return NULL;
  }
  return g_steal_pointer (&taps);
}

static GcfComplex
inverse_response (const GcfBin *bin, gconstpointer data)
{
  const gdouble lambda = *(const gdouble *) data;
  const GcfComplex blur = bin->inputs[0];

  return gcf_complex_conjugate (blur) * (1 + lambda) /
      (blur[0] * blur[0] + blur[1] * blur[1] + lambda);
}

static gint
side_for_inverse (gint n, gdouble regularization)
{
  return n > 1 ? 2 * reach_up_to (0.4 * n / sqrt (regularization), MAX (n, MAX_REACH)) + 1 : 1;
}

gboolean
gcf_response_check_inverse (gint width, gint height, gdouble regularization, GError **error)
{
  const gint inverse_width = side_for_inverse (width, regularization);
  const gint inverse_height = side_for_inverse (height, regularization);

  if (MAX (inverse_width, inverse_height) <= GCF_MAX_KERNEL_SIDE)
    return TRUE;
  g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
      "Deconvolving a kernel of %dx%d takes one of %dx%d, past the limit of %d a side. "
      "Cut the kernel to %d a side.",
      width, height, inverse_width, inverse_height, GCF_MAX_KERNEL_SIDE,
      (GCF_MAX_KERNEL_SIDE - 1) / 2);
  return FALSE;
}

GcfTaps *
gcf_response_inverse (const GcfTaps *blur, gdouble regularization, GError **error)
{
  g_autoptr (GcfTaps) taps = gcf_taps_new (side_for_inverse (blur->width, regularization),
      side_for_inverse (blur->height, regularization), blur->n_planes, error);

  for (gint plane = 0; taps && plane < taps->n_planes; plane++) {
    if (!realise (taps, plane, inverse_response, &regularization, blur, error))
      return NULL;
  }
  return g_steal_pointer (&taps);
}
