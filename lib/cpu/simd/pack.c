#include "lib/cpu/simd/pack.h"

#include "lib/cpu/host.h"
#include "lib/cpu/simd/codes.h"
#include "lib/cpu/simd/curves.h"
#include "lib/cpu/simd/light.h"
#include "lib/cpu/simd/unpack.h"
#include "lib/pixel/colour.h"

/* What takes several steps is done in pieces that stay in the first cache. */
#define PIECE_WIDTH 64
#define PIECE_HEIGHT 16
#define PIECE_FLOATS ((gsize) PIECE_WIDTH * PIECE_HEIGHT)

static Patch
piece_patch (gfloat *floats)
{
  return (Patch){ floats, PIECE_WIDTH, LANES };
}

static gfloat
bias_of (const GcfPixels *pixels, const GcfChannel *channel)
{
  return gcf_layout_is_chroma (&pixels->layout, channel->component) ? 0 : pixels->levels.bias;
}

/* Whether a colour is under @floor, but not 0 already. */
VEC_INLINE gboolean
may_have_noise (gint n_colours, const Bundle *filtered, gfloat floor, Rect rect)
{
  Ints found = { 0 };

  for (gint colour = 0; colour < n_colours; colour++) {
    for (gint i = 0; i < divide_up (rect.width, LANES); i++) {
      for (gint y = 0; y < rect.height; y++) {
        const Vec size = vec_abs (vec_load (patch_vector (filtered->patches[colour], i, y)));

        found |= (size > 0) & (size < floor);
      }
    }
  }
  return ints_any (found);
}

/* The part of gcf_pixel_encode() that settles alpha, divides by it and adds the @biases. */
VEC_INLINE Pixels
unpremultiply (Light light, gboolean glow, gfloat max_code, const gfloat *biases, Pixels pixels)
{
  if (glow)
    pixels.alpha = vec_larger (pixels.alpha, pixels_brightest (light, pixels));
  pixels.alpha = vec_clamp (pixels.alpha, 0, 1);

  const Ints visible = pixels.alpha * max_code > 0.5f;
  const Vec weight = 1 / pixels.alpha;

  UNROLLED
  for (gint i = 0; i < light.n_colours; i++)
    pixels.colours[i] = vec_select (visible, pixels.colours[i] * weight + biases[i], vec_splat (0));
  return pixels;
}

/* All that comes before the curve, in one sweep. */
VEC_INLINE void
apply_levels (Light light, const GcfPixels *pixels, Bundle bundle, Rect rect)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfLevels levels = pixels->levels;
  const gfloat floor = gcf_dark_floor (layout, &levels);
  const gboolean cleans = floor > 0 && may_have_noise (light.n_colours, &bundle, floor, rect);
  _Alignas(Vec) gfloat floats[GCF_MAX_COMPONENTS * PIECE_FLOATS];
  const Bundle source =
      bundle_of (layout, bundle.first_channel, piece_patch (floats), PIECE_FLOATS);
  const gboolean glow = layout->glow;
  const gfloat max_code = (gfloat) layout->format.max_code;
  gfloat biases[3];

  if (cleans || levels.mix != 0) {
    gcf_unpack_decoded (pixels, &source, rect);
  } else if (levels.gain == 1 && levels.bias == 0 && !light.premultiply) {
    if (light.boost > 0)
      boost_only (light, TRUE, bundle, rect);
    return;
  }
  for (gint i = 0; i < light.n_colours; i++)
    biases[i] = bias_of (pixels, &layout->channels[bundle.first_channel + i]);

  for (gint i = 0; i < divide_up (rect.width, LANES); i++) {
    for (gint y = 0; y < rect.height; y++) {
      Pixels values = pixels_load (light, &bundle, i, y);

      if (cleans)
        values = pixels_keep_black (light, floor, values, pixels_load (light, &source, i, y));
      values = pixels_apply_gain (light, levels.gain, values);
      if (levels.mix != 0)
        values = pixels_mix (light, levels.mix, values, pixels_load (light, &source, i, y));
      if (light.premultiply) {
        values = unpremultiply (light, glow, max_code, biases, values);
        vec_store (patch_vector (bundle.patches[GCF_COMPONENT_EXTRA], i, y), values.alpha);
      } else {
        UNROLLED
        for (gint colour = 0; colour < light.n_colours; colour++)
          values.colours[colour] += biases[colour];
      }
      pixels_store_colours (light, &bundle, i, y, values);
    }
  }
}

static void
convert_to_yuv (const GcfFormat *format, Bundle bundle, Rect rect)
{
  const gfloat kr = format->kr, kb = format->kb;
  const gfloat cb_scale = 0.5f / (1 - kb), cr_scale = 0.5f / (1 - kr);

  for (gint y = 0; y < rect.height; y++) {
    for (gint i = 0; i < divide_up (rect.width, LANES); i++) {
      gfloat *lumas = patch_vector (bundle.patches[0], i, y);
      gfloat *cbs = patch_vector (bundle.patches[1], i, y);
      gfloat *crs = patch_vector (bundle.patches[2], i, y);
      const Vec red = vec_load (lumas), green = vec_load (cbs), blue = vec_load (crs);
      const Vec luma = green + kr * (red - green) + kb * (blue - green);

      vec_store (lumas, luma);
      vec_store (cbs, (blue - luma) * cb_scale);
      vec_store (crs, (red - luma) * cr_scale);
    }
  }
}

/* Both take the means of neighbours in place, and return where those lie in the component. */

static Rect
halve_rows (Patch patch, Rect rect)
{
  for (gint y = 0; y < rect.height; y += 2) {
    for (gint i = 0; i < divide_up (rect.width, LANES); i++) {
      const Vec sum = vec_load (patch_vector (patch, i, y)) +
          vec_load (patch_vector (patch, i, MIN (y + 1, rect.height - 1)));

      vec_store (patch_vector (patch, i, y / 2), 0.5f * sum);
    }
  }
  return (Rect){ rect.x, rect.y / 2, rect.width, divide_up (rect.height, 2) };
}

static Rect
halve_columns (Patch patch, Rect rect)
{
  const gint n_vectors = divide_up (rect.width, LANES);

  for (gint y = 0; y < rect.height; y++) {
    if (rect.width % 2 != 0)
      *patch_sample (patch, rect.width, y) = *patch_sample (patch, rect.width - 1, y);
    for (gint i = 0; i < n_vectors; i += 2) {
      const Vec left = vec_load (patch_vector (patch, i, y));
      const Vec right = vec_load (patch_vector (patch, MIN (i + 1, n_vectors - 1), y));

      vec_store (patch_vector (patch, i / 2, y),
          0.5f * (vec_evens (left, right) + vec_odds (left, right)));
    }
  }
  return (Rect){ rect.x / 2, rect.y, divide_up (rect.width, 2), rect.height };
}

static void
write_channel (const GcfPixels *pixels, const GcfChannel *channel, Patch levels, Rect rect)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfComponent *where = &layout->format.components[channel->component];
  const gint n_rows = gcf_layout_field_rows (layout, channel->component, channel->field);

  if (layout->to_rgb && where->halvings_y)
    rect = halve_rows (levels, rect);
  if (layout->to_rgb && where->halvings_x)
    rect = halve_columns (levels, rect);

  /* The last luma row of a field may have no chroma row of its own. */
  rect.height = MIN (rect.height, n_rows - rect.y);
  if (rect.height > 0)
    gcf_codes_write (pixels, channel->component, channel->field, rect, levels, 1, 0);
}

static void
pack_piece (const GcfPixels *pixels, const Bundle *bundle, Rect rect)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfChannel *channels = &layout->channels[bundle->first_channel];

  if (bundle->n_channels == 1)
    apply_levels (light_of (layout, 1), pixels, *bundle, rect);
  else
    apply_levels (light_of (layout, 3), pixels, *bundle, rect);
  for (gint i = 0; layout->linear && i < MIN (bundle->n_channels, GCF_COMPONENT_EXTRA); i++)
    gcf_curve_to_signal (layout, bundle->patches[i], rect.width, rect.height);
  if (layout->to_rgb)
    convert_to_yuv (&layout->format, *bundle, rect);
  for (gint i = 0; i < bundle->n_channels; i++)
    write_channel (pixels, &channels[i], bundle->patches[i], rect);
}

void
gcf_pack (const GcfPixels *pixels, const Bundle *filtered, Rect rect)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfChannel *channel = &layout->channels[filtered->first_channel];

  if (channel->component == 0 && gcf_layout_copies_extra (layout))
    gcf_codes_copy (pixels, GCF_COMPONENT_EXTRA, channel->field, rect);
  if (filtered->n_channels == 1 && !layout->linear && layout->boost == 0 &&
      pixels->levels.mix == 0) {
    gcf_codes_write (pixels, channel->component, channel->field, rect, filtered->patches[0],
        pixels->levels.gain, bias_of (pixels, channel));
  } else {
    for (gint y = 0; y < rect.height; y += PIECE_HEIGHT) {
      for (gint x = 0; x < rect.width; x += PIECE_WIDTH) {
        const Bundle piece = bundle_from (*filtered, x, y);

        pack_piece (pixels, &piece,
            (Rect){ rect.x + x, rect.y + y, MIN (PIECE_WIDTH, rect.width - x),
                MIN (PIECE_HEIGHT, rect.height - y) });
      }
    }
  }
}

typedef struct {
  const GcfPixels *pixels;
  const GcfImage *filtered;
} Frame;

/* One thread takes a band of all the channels, because they may share words. */
static void
pack_band (gconstpointer data, gint band, gpointer scratch)
{
  const Frame *frame = data;
  const GcfLayout *layout = &frame->pixels->layout;
  const gint y = band * PIECE_HEIGHT;

  for (gint first = 0; first < layout->n_channels; first += bundle_size (layout)) {
    const GcfChannel *channel = &layout->channels[first];
    const Bundle bundle = bundle_of (layout, first, piece_patch (scratch), PIECE_FLOATS);

    for (gint x = 0; x < channel->width && y < channel->height; x += PIECE_WIDTH) {
      const Rect rect = { x, y, MIN (PIECE_WIDTH, channel->width - x),
        MIN (PIECE_HEIGHT, channel->height - y) };

      gcf_unpack_image (frame->filtered, &bundle, rect);
      gcf_pack (frame->pixels, &bundle, rect);
    }
  }
}

gboolean
gcf_pack_frame (
    GcfBackend *backend, const GcfPixels *pixels, const GcfImage *filtered, GError **error)
{
  return gcf_workers_run (gcf_host (backend)->workers, pack_band, &(Frame){ pixels, filtered },
      divide_up (pixels->layout.channels[0].height, PIECE_HEIGHT),
      GCF_MAX_COMPONENTS * PIECE_FLOATS * sizeof (gfloat), error);
}
