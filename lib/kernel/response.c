#include "lib/kernel/response.h"

#include "lib/bounds.h"
#include "lib/error.h"
#include "lib/kernel/synthesis.h"
#include "lib/kernel/warp.h"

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
static gboolean
taper (GcfTaps *taps, gint plane, gdouble wanted_sum, GError **error)
{
  g_autofree gdouble *window_x = g_new0 (gdouble, taps->width);
  g_autofree gdouble *window_y = g_new0 (gdouble, taps->height);
  const gdouble window_sum =
      fill_window (window_x, taps->anchor_x) * fill_window (window_y, taps->anchor_y);
  gdouble sum = 0;

  for (gint y = 0; y < taps->height; y++) {
    const gdouble *row = gcf_taps_row (taps, plane, y);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++)
      sum += row[x] * window_x[x] * window_y[y];
  }

  const gdouble lift = (wanted_sum - sum) / window_sum;
  for (gint y = 0; y < taps->height; y++) {
    gdouble *row = gcf_taps_row (taps, plane, y);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++)
      row[x] = (row[x] + lift) * window_x[x] * window_y[y];
  }
  return TRUE;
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

  return gcf_synthesize (&synthesis, taps, &at_zero, error) && taper (taps, plane, at_zero, error);
}

/* A response that is round until it is warped. */
typedef struct {
  const GcfRecipe *recipe;
  GcfWarp warp;
} Radial;

static gdouble
radial_frequency (const GcfBin *bin, const Radial *radial)
{
  const GcfVector f = gcf_warp_apply_transposed (&radial->warp, bin->fx, bin->fy);

  return sqrt (f.x * f.x + f.y * f.y);
}

static gdouble
butterworth (gdouble ratio)
{
  return 1 / (1 + ratio * ratio * ratio * ratio);
}

static GcfComplex
lowpass_response (const GcfBin *bin, gconstpointer data)
{
  const Radial *radial = data;

  return (GcfComplex){ butterworth (radial_frequency (bin, radial) / radial->recipe->frequency) };
}

static GcfComplex
highpass_response (const GcfBin *bin, gconstpointer data)
{
  return (GcfComplex){ 1 } - lowpass_response (bin, data);
}

static GcfComplex
bandpass_response (const GcfBin *bin, gconstpointer data)
{
  const Radial *radial = data;
  const gdouble rho = radial_frequency (bin, radial), centre = radial->recipe->frequency;

  if (rho == 0)
    return (GcfComplex){ 0 };
  return (GcfComplex){ butterworth ((rho - centre * centre / rho) / radial->recipe->bandwidth) };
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

/* The width of the response's narrowest feature, in cycles per pixel. */
static gdouble
finest_detail (const GcfRecipe *recipe)
{
  const gdouble centre = recipe->frequency, half_width = recipe->bandwidth / 2;

  if (recipe->shape == GCF_SHAPE_BANDPASS)
    return fmin (recipe->bandwidth, centre * centre / (hypot (centre, half_width) + half_width));
  return recipe->shape == GCF_SHAPE_NOTCH ? recipe->bandwidth : recipe->frequency;
}

GcfTaps
gcf_response_measure_shape (const GcfRecipe *recipe, gint frame_width)
{
  if (recipe->shape == GCF_SHAPE_RAMP)
    return gcf_taps_of_size (2 * MAX (frame_width, 1) - 1, 1, 1);

  const gboolean notch = recipe->shape == GCF_SHAPE_NOTCH;
  if (!notch && recipe->scale == 0)
    return gcf_taps_of_size (1, 1, 1);

  const GcfWarp warp = gcf_warp (recipe, recipe->scale);
  const GcfVector stretch = notch ? (GcfVector){ 1, 1 } : gcf_warp_reach (&warp);
  const gdouble reach = 4 / finest_detail (recipe);
  return gcf_taps_of_size (2 * reach_up_to (reach * stretch.x, MAX_REACH) + 1,
      2 * reach_up_to (reach * stretch.y, MAX_REACH) + 1, 1);
}

static void
draw_ramp (GcfTaps *taps)
{
  gdouble *centre = taps->values + taps->anchor_x;

  *centre = 0.25;
  for (gint d = 1; d <= taps->anchor_x; d += 2)
    centre[-d] = centre[d] = -1 / (G_PI * d * G_PI * d);
}

static gboolean
draw_shape (GcfTaps *taps, const GcfRecipe *recipe, GError **error)
{
  const Radial radial = { recipe, gcf_warp (recipe, recipe->scale) };
  const GcfVector normal = gcf_direction (recipe->angle);
  const Notch notch = { recipe->frequency * normal.x, recipe->frequency * normal.y,
    recipe->bandwidth };

  switch (recipe->shape) {
    case GCF_SHAPE_LOWPASS:
      return realise (taps, 0, lowpass_response, &radial, NULL, error);
    case GCF_SHAPE_HIGHPASS:
      return realise (taps, 0, highpass_response, &radial, NULL, error);
    case GCF_SHAPE_BANDPASS:
      return realise (taps, 0, bandpass_response, &radial, NULL, error);
    case GCF_SHAPE_NOTCH:
      return realise (taps, 0, notch_response, &notch, NULL, error);
    default:
      draw_ramp (taps);
      return TRUE;
  }
}

GcfTaps *
gcf_response_from_shape (const GcfRecipe *recipe, gint frame_width, GError **error)
{
  const GcfTaps size = gcf_response_measure_shape (recipe, frame_width);
  g_autoptr (GcfTaps) taps = gcf_taps_new_wide (size.width, size.height, 1, error);

  return taps && draw_shape (taps, recipe, error) ? g_steal_pointer (&taps) : NULL;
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

GcfTaps
gcf_response_measure_gains (const GcfTaps *gains)
{
  return gcf_taps_of_size (
      side_for_gains (gains->width), side_for_gains (gains->height), gains->n_planes);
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
gcf_response_measure_inverse (GcfTaps *size, gdouble regularization, GError **error)
{
  const gint width = size->width, height = size->height;
  const gint inverse_width = side_for_inverse (width, regularization);
  const gint inverse_height = side_for_inverse (height, regularization);

  *size = gcf_taps_of_size (inverse_width, inverse_height, size->n_planes);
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
