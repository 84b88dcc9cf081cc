#include "tests/support/reference.h"

#include "tests/support/colour.h"

#include <math.h>

#define LIGHT_TOLERANCE 1e-5
#define BOOST_TOLERANCE 1e-6 /* of boosted white */

/* The result at (x, y) gains weight * in (x + dx, y + dy). Offsets may repeat in a list. */
typedef struct {
  gint dx, dy;
  gdouble weight;
} Tap;

/* One plane as it is filtered: a component, or one of R, G and B made from YUV. */
typedef struct {
  gint width, height;
  gdouble *source; /* as it came, in light if the filter is */
  gdouble *input;  /* after the boost, the threshold and alpha */
  gdouble outside; /* the constant border */
  GArray *taps;
} Channel;

struct Reference {
  const Frame *frame;
  Filter filter;
  gboolean premultiply, glow, through_rgb;
  gdouble boost_error; /* what the boost adds to the bound, in the units that are filtered */
  ColourMatrices matrices;
  Channel channels[4];
};

static GArray *
taps_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (Tap));
}

static void
add_tap (GArray *taps, gint dx, gint dy, gdouble weight)
{
  const Tap tap = { dx, dy, weight };

  if (weight != 0)
    g_array_append_val (taps, tap);
}

static GArray *
list_taps (const Kernel *kernel, gint plane)
{
  const gint anchor_x = kernel->anchor_x < 0 ? kernel->width / 2 : kernel->anchor_x;
  const gint anchor_y = kernel->anchor_y < 0 ? kernel->height / 2 : kernel->anchor_y;
  const gint sign = kernel->correlate ? 1 : -1;
  GArray *taps = taps_new ();

  for (gint j = 0; j < kernel->height; j++)
    for (gint i = 0; i < kernel->width; i++)
      add_tap (taps, sign * (i - anchor_x), sign * (j - anchor_y),
          *kernel_at (kernel, kernel->planes == 3 ? plane : 0, i, j));
  return taps;
}

/* Moves each tap to half its offset along one axis, or evenly to both neighbours of that. */
static void
halve_taps (GArray **taps, gboolean vertically)
{
  g_autoptr (GArray) whole = *taps;

  *taps = taps_new ();
  for (guint i = 0; i < whole->len; i++) {
    const Tap tap = g_array_index (whole, Tap, i);
    const gdouble half = (vertically ? tap.dy : tap.dx) / 2.0;
    const gint first = (gint) floor (half);
    const gint last = (gint) ceil (half);

    for (gint d = first; d <= last; d++)
      add_tap (
          *taps, vertically ? tap.dx : d, vertically ? d : tap.dy, tap.weight / (last - first + 1));
  }
}

static void
compose_taps (GArray **taps, const GArray *next)
{
  g_autoptr (GArray) so_far = *taps;

  *taps = taps_new ();
  for (guint i = 0; i < so_far->len; i++) {
    for (guint j = 0; j < next->len; j++) {
      const Tap a = g_array_index (so_far, Tap, i);
      const Tap b = g_array_index (next, Tap, j);
      add_tap (*taps, a.dx + b.dx, a.dy + b.dy, a.weight * b.weight);
    }
  }
}

static GArray *
chain_taps (const Reference *self, gint plane, const Component *grid)
{
  GArray *chain = taps_new ();

  add_tap (chain, 0, 0, 1);
  for (gint i = 0; i < filter_count_kernels (&self->filter); i++) {
    g_autoptr (GArray) taps = list_taps (self->filter.kernels[i], plane);

    if (grid->shift_x)
      halve_taps (&taps, FALSE);
    if (grid->shift_y)
      halve_taps (&taps, TRUE);
    if (self->frame->interlaced)
      halve_taps (&taps, TRUE);
    compose_taps (&chain, taps);
  }
  return chain;
}

static gint
count_fields (const Frame *frame)
{
  return frame->interlaced ? 2 : 1;
}

static gint
count_field_rows (const Frame *frame, gint height, gint field)
{
  return frame->interlaced ? (height + 1 - field) / 2 : height;
}

static gdouble
level_at (const Frame *frame, gint c, gint x, gint y)
{
  return (*frame_at (frame, c, x, y) - frame->components[c].black) / frame->components[c].range;
}

/* The nearest sample of the same field to the pixel at (@x, @y). */
static gdouble
level_at_pixel (const Frame *frame, gint c, gint x, gint y)
{
  const Component *component = &frame->components[c];
  const gint fields = count_fields (frame);
  const gint field = y % fields;
  const gint last_row = count_field_rows (frame, component->height, field) - 1;
  const gint row = MIN ((y / fields) >> component->shift_y, last_row);

  return level_at (frame, c, x >> component->shift_x, row * fields + field);
}

static gdouble
to_working (const Reference *self, gdouble signal)
{
  return self->filter.linear_light
      ? colour_to_light (self->frame->info.colorimetry.transfer, signal)
      : signal;
}

static gdouble
to_signal (const Reference *self, gdouble value)
{
  return self->filter.linear_light
      ? colour_to_signal (self->frame->info.colorimetry.transfer, value)
      : value;
}

static gdouble
source_colour (const Reference *self, gint c, gint x, gint y)
{
  if (!self->through_rgb)
    return to_working (self, level_at (self->frame, c, x, y));

  gdouble signal = 0;
  for (gint i = 0; i < 3; i++)
    signal += self->matrices.to_rgb[c][i] * level_at_pixel (self->frame, i, x, y);
  return to_working (self, signal);
}

static gboolean
is_chroma (const Reference *self, gint c)
{
  return self->frame->is_yuv && !self->through_rgb && (c == 1 || c == 2);
}

static gdouble
above (gdouble value, gdouble threshold)
{
  return threshold > 0 ? fmax (0, value - threshold) : value;
}

static gdouble
boost_strength (const Reference *self)
{
  return 1 - exp2 (-self->filter.highlight_boost);
}

/* A @value of a pixel whose largest colour is @brightest. */
static gdouble
boosted (const Reference *self, gdouble value, gdouble brightest)
{
  return value / (1 - boost_strength (self) * CLAMP (brightest, 0, 1));
}

static gdouble
boosted_grey (const Reference *self, gdouble signal)
{
  return boosted (self, to_working (self, signal), to_working (self, signal));
}

static gdouble
boosted_colour (const Reference *self, gdouble value, gint x, gint y)
{
  gdouble brightest = 0;

  if (self->filter.highlight_boost == 0)
    return value;
  for (gint c = 0; c < self->frame->n_colours; c++)
    brightest = fmax (brightest, source_colour (self, c, x, y));
  return boosted (self, value, brightest);
}

static gdouble
sum_magnitudes (const GArray *taps)
{
  gdouble sum = 0;

  for (guint i = 0; i < taps->len; i++)
    sum += fabs (g_array_index (taps, Tap, i).weight);
  return sum;
}

static void
init_channel (Reference *self, gint c)
{
  const Component *grid = &self->frame->components[self->through_rgb ? 0 : c];
  const gdouble threshold = boosted_grey (self, self->filter.threshold);
  Channel *channel = &self->channels[c];

  channel->width = grid->width;
  channel->height = grid->height;
  channel->source = g_new (gdouble, (gsize) grid->width * grid->height);
  channel->input = g_new (gdouble, (gsize) grid->width * grid->height);
  channel->taps = chain_taps (self, c, grid);
  if (c == FRAME_EXTRA)
    channel->outside = 1;
  else if (!is_chroma (self, c))
    channel->outside = above (boosted_grey (self, self->filter.border_value), threshold);

  for (gint y = 0; y < grid->height; y++) {
    for (gint x = 0; x < grid->width; x++) {
      const gsize i = (gsize) y * grid->width + x;
      const gdouble alpha = self->premultiply ? level_at (self->frame, FRAME_EXTRA, x, y) : 1;

      channel->source[i] = c == FRAME_EXTRA ? alpha : source_colour (self, c, x, y);
      channel->input[i] = c == FRAME_EXTRA
          ? alpha
          : above (boosted_colour (self, channel->source[i], x, y), threshold) * alpha;
    }
  }
}

Reference *
reference_new (const Frame *input, const Filter *filter)
{
  Reference *self = g_new0 (Reference, 1);
  gboolean coloured = FALSE;

  for (gint i = 0; i < filter_count_kernels (filter); i++)
    coloured |= filter->kernels[i]->planes == 3;
  self->frame = input;
  self->filter = *filter;
  if (filter->circular)
    self->filter.border = BORDER_WRAP;
  self->premultiply = (filter->premultiply || filter->glow) && input->has_alpha;
  self->glow = filter->glow && input->has_alpha;
  self->through_rgb = input->is_yuv &&
      (coloured || filter->linear_light || filter->threshold > 0 || filter->highlight_boost > 0 ||
          self->glow);
  if (self->through_rgb)
    self->matrices = colour_matrices (input->info.colorimetry.matrix);
  if (coloured && self->premultiply)
    g_error ("the reference does not say which plane of a colour kernel filters alpha");

  for (gint c = 0; c < input->n_colours; c++)
    init_channel (self, c);
  if (self->premultiply)
    init_channel (self, FRAME_EXTRA);
  for (gint c = 0; c < input->n_colours && filter->highlight_boost > 0; c++) {
    self->boost_error = fmax (self->boost_error,
        BOOST_TOLERANCE * exp2 (filter->highlight_boost) * fabs (filter->gain) *
            sum_magnitudes (self->channels[c].taps));
  }
  return self;
}

void
reference_free (Reference *reference)
{
  for (gint c = 0; c < 4; c++) {
    g_free (reference->channels[c].source);
    g_free (reference->channels[c].input);
    g_clear_pointer (&reference->channels[c].taps, g_array_unref);
  }
  g_free (reference);
}

static gint
modulo (gint value, gint period)
{
  return (value % period + period) % period;
}

/* The sample that stands at @position of an axis of @length, or -1 for the constant. */
static inline gint
extend (Border border, gint position, gint length)
{
  if (position >= 0 && position < length)
    return position;

  switch (border) {
    case BORDER_REPLICATE:
      return position < 0 ? 0 : length - 1;
    case BORDER_REFLECT:
      position = modulo (position, 2 * length);
      return position < length ? position : 2 * length - 1 - position;
    case BORDER_MIRROR:
      position = modulo (position, MAX (2 * length - 2, 1));
      return position < length ? position : 2 * length - 2 - position;
    case BORDER_WRAP:
      return modulo (position, length);
    default:
      return -1;
  }
}

static gdouble
convolve_at (const Reference *self, const Channel *channel, gint x, gint y)
{
  const gint fields = count_fields (self->frame);
  const gint field = self->frame->interlaced ? y % 2 : 0;
  const gint field_y = self->frame->interlaced ? y / 2 : y;
  const gint rows = count_field_rows (self->frame, channel->height, field);
  gdouble sum = 0;

  g_assert (channel->taps);
  for (guint i = 0; i < channel->taps->len; i++) {
    const Tap *tap = &g_array_index (channel->taps, Tap, i);
    const gint column = extend (self->filter.border, x + tap->dx, channel->width);
    const gint row = extend (self->filter.border, field_y + tap->dy, rows);

    if (column < 0 || row < 0)
      sum += tap->weight * channel->outside;
    else
      sum += tap->weight * channel->input[(gsize) (row * fields + field) * channel->width + column];
  }
  return sum;
}

static gdouble
source_at (const Channel *channel, gint x, gint y)
{
  return channel->source[(gsize) y * channel->width + x];
}

/* What the filtered colours at (@x, @y) are divided by, to undo the boost. */
static gdouble
boost_divisor (const Reference *self, gint x, gint y)
{
  gdouble brightest = 0;

  if (self->filter.highlight_boost == 0)
    return 1;
  for (gint c = 0; c < self->frame->n_colours; c++)
    brightest = fmax (brightest, convolve_at (self, &self->channels[c], x, y));
  if (self->premultiply) {
    const gdouble alpha = convolve_at (self, &self->channels[FRAME_EXTRA], x, y);

    brightest = alpha > 0 ? brightest / alpha : 0;
  }
  return 1 + boost_strength (self) * fmin (brightest, exp2 (self->filter.highlight_boost));
}

/* With the gain and the mix, and still weighted by alpha. */
static gdouble
weighted_colour (const Reference *self, gint c, gint x, gint y)
{
  const Channel *channel = &self->channels[c];
  const gdouble was_alpha = self->premultiply ? source_at (&self->channels[FRAME_EXTRA], x, y) : 1;

  return self->filter.gain * convolve_at (self, channel, x, y) / boost_divisor (self, x, y) +
      self->filter.mix * source_at (channel, x, y) * was_alpha;
}

static gdouble
new_alpha (const Reference *self, gint x, gint y)
{
  const Channel *channel = &self->channels[FRAME_EXTRA];
  const gdouble mix = self->filter.mix;
  gdouble alpha = (1 - mix) * convolve_at (self, channel, x, y) + mix * source_at (channel, x, y);

  for (gint c = 0; c < 3 && self->glow; c++)
    alpha = fmax (alpha, weighted_colour (self, c, x, y));
  return CLAMP (alpha, 0, 1);
}

/* A signal level, and how far the accuracy bounds let it stray. */
typedef struct {
  gdouble value, slack;
} Level;

static Level
new_colour (const Reference *self, gint c, gint x, gint y)
{
  const Filter *filter = &self->filter;
  const gdouble alpha = self->premultiply ? fmax (new_alpha (self, x, y), 1e-9) : 1;
  const gdouble value =
      weighted_colour (self, c, x, y) / alpha + (is_chroma (self, c) ? 0 : filter->bias);
  const gdouble error = ((filter->linear_light ? LIGHT_TOLERANCE : 0) + self->boost_error) / alpha;
  Level level = { to_signal (self, value), 0 };

  if (error > 0) {
    level.slack = fmax (to_signal (self, value + error) - level.value,
        level.value - to_signal (self, value - error));
  }
  if (self->premultiply)
    level.slack = fmax (level.slack, 1 / (alpha * self->frame->components[c].range));
  return level;
}

/* The mean of Y, U or V over the pixels that share the sample at (@x, @y). */
static Level
new_yuv (const Reference *self, gint c, gint x, gint y)
{
  const Frame *frame = self->frame;
  const Component *component = &frame->components[c];
  const gint fields = count_fields (frame);
  Level sum = { 0, 0 };
  gint count = 0;

  for (gint j = 0; j <= component->shift_y; j++) {
    for (gint i = 0; i <= component->shift_x; i++) {
      const gint pixel_x = (x << component->shift_x) + i;
      const gint pixel_y = (((y / fields) << component->shift_y) + j) * fields + y % fields;
      if (pixel_x >= frame->width || pixel_y >= frame->height)
        continue;

      for (gint colour = 0; colour < 3; colour++) {
        const Level level = new_colour (self, colour, pixel_x, pixel_y);
        sum.value += self->matrices.to_yuv[c][colour] * level.value;
        sum.slack += fabs (self->matrices.to_yuv[c][colour]) * level.slack;
      }
      count++;
    }
  }
  return (Level){ sum.value / count, sum.slack / count };
}

/* The Bayer matrix of @side, which is built from four of half the side. */
static gint
bayer (gint side, gint x, gint y)
{
  static const gint quadrants[2][2] = { { 0, 2 }, { 3, 1 } };
  gint entry = 0;

  for (gint half = 1; half < side; half *= 2)
    entry = 4 * entry + quadrants[y / half % 2][x / half % 2];
  return entry;
}

gboolean
reference_copies (const Reference *reference, gint component)
{
  return component == FRAME_EXTRA && !reference->premultiply;
}

Expected
reference_sample (const Reference *reference, gint component, gint x, gint y)
{
  const Component *codes = &reference->frame->components[component];
  Level level = { 0, 0 };

  if (reference_copies (reference, component))
    return (Expected){ *frame_at (reference->frame, component, x, y), 0 };
  if (component == FRAME_EXTRA)
    level = (Level){ new_alpha (reference, x, y), reference->glow ? reference->boost_error : 0 };
  else if (reference->through_rgb)
    level = new_yuv (reference, component, x, y);
  else
    level = new_colour (reference, component, x, y);

  gdouble code = codes->black + codes->range * level.value;
  if (reference->filter.dither && component != FRAME_EXTRA && !reference->frame->is_float)
    code += (bayer (8, x, y) + 0.5) / 64 - 0.5;
  return (Expected){ reference->frame->is_float ? code : CLAMP (code, 0, codes->top),
    codes->range * level.slack };
}

Frame *
reference_render (const Frame *input, const Filter *filter)
{
  g_autoptr (Reference) reference = reference_new (input, filter);
  Frame *output = frame_new_for_caps (input->caps);

  for (gint c = 0; c < 4; c++)
    for (gint y = 0; y < output->components[c].height; y++)
      for (gint x = 0; x < output->components[c].width; x++)
        *frame_at (output, c, x, y) = (gfloat) reference_sample (reference, c, x, y).code;
  return output;
}

gsize
reference_cost (const Reference *reference, gint component)
{
  if (reference_copies (reference, component))
    return 1;

  const Component *grid = &reference->frame->components[component];
  const gsize taps = reference->channels[component].taps->len;
  const gsize sums = (reference->premultiply ? 2 : 1) + (reference->glow ? 3 : 0);
  const gsize colour = sums * taps * (reference->filter.highlight_boost > 0 ? 4 : 1) +
      (reference->filter.linear_light ? 40 : 4);
  return reference->through_rgb ? (3 * colour) << (grid->shift_x + grid->shift_y) : colour;
}
