#include "lib/cpu/simd/unpack.h"

#include "lib/cpu/host.h"
#include "lib/cpu/simd/codes.h"
#include "lib/cpu/simd/curves.h"
#include "lib/cpu/simd/light.h"

/* A whole frame is unpacked in pieces that stay in the cache through all the steps. */
#define PIECE_WIDTH 256
#define PIECE_HEIGHT 8

static void
convert_to_rgb (const GcfLayout *layout, Bundle bundle, Rect rect)
{
  const gfloat red_by_cr = layout->red_by_cr, blue_by_cb = layout->blue_by_cb;
  const gfloat green_by_cb = layout->green_by_cb, green_by_cr = layout->green_by_cr;

  for (gint y = 0; y < rect.height; y++) {
    for (gint i = 0; i < divide_up (rect.width, LANES); i++) {
      gfloat *red = patch_vector (bundle.patches[0], i, y);
      gfloat *green = patch_vector (bundle.patches[1], i, y);
      gfloat *blue = patch_vector (bundle.patches[2], i, y);
      const Vec luma = vec_load (red), cb = vec_load (green), cr = vec_load (blue);

      vec_store (red, luma + red_by_cr * cr);
      vec_store (green, luma + green_by_cb * cb + green_by_cr * cr);
      vec_store (blue, luma + blue_by_cb * cb);
    }
  }
}

void
gcf_unpack_decoded (const GcfPixels *pixels, const Bundle *bundle, Rect rect)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfChannel *channels = &layout->channels[bundle->first_channel];

  for (gint i = 0; i < bundle->n_channels; i++)
    gcf_codes_read (pixels, channels[i].component, channels[i].field, rect, bundle->patches[i]);
  if (layout->to_rgb)
    convert_to_rgb (layout, *bundle, rect);
  for (gint i = 0; layout->linear && i < MIN (bundle->n_channels, GCF_COMPONENT_EXTRA); i++)
    gcf_curve_to_light (layout, bundle->patches[i], rect.width, rect.height);
}

VEC_INLINE void
weigh (Light light, Bundle bundle, Rect rect)
{
  if (light.threshold == 0 && !light.premultiply) {
    boost_only (light, FALSE, bundle, rect);
    return;
  }
  for (gint i = 0; i < divide_up (rect.width, LANES); i++) {
    for (gint y = 0; y < rect.height; y++) {
      pixels_store_colours (
          light, &bundle, i, y, pixels_weigh (light, pixels_load (light, &bundle, i, y)));
    }
  }
}

static void
unpack_weighed (const GcfPixels *pixels, const Bundle *bundle, Rect rect)
{
  const GcfLayout *layout = &pixels->layout;

  gcf_unpack_decoded (pixels, bundle, rect);
  if (layout->boost == 0 && layout->threshold == 0 && !layout->premultiply)
    return;
  if (bundle->n_channels == 1)
    weigh (light_of (layout, 1), *bundle, rect);
  else
    weigh (light_of (layout, 3), *bundle, rect);
}

static void
fill_span (Patch patch, gint y, gint x, gint end, gfloat value)
{
  for (; x < end && x % LANES != 0; x++)
    *patch_sample (patch, x, y) = value;
  for (; x + LANES <= end; x += LANES)
    vec_store (patch_sample (patch, x, y), vec_splat (value));
  for (; x < end; x++)
    *patch_sample (patch, x, y) = value;
}

static void
fill_constant_border (gint width, gint height, gfloat value, Patch patch, Rect rect)
{
  const gint end = round_up (rect.width, LANES);
  const gint left = CLAMP (-rect.x, 0, end), right = CLAMP (width - rect.x, 0, end);

  for (gint y = 0; y < rect.height; y++) {
    const gboolean inside = rect.y + y >= 0 && rect.y + y < height;

    fill_span (patch, y, 0, inside ? left : right, value);
    fill_span (patch, y, right, end, value);
  }
}

void
gcf_unpack (const GcfPixels *pixels, const Bundle *bundle, Rect rect)
{
  const GcfLayout *layout = &pixels->layout;

  unpack_weighed (pixels, bundle, rect);
  if (layout->border != GCF_BORDER_CONSTANT)
    return;
  for (gint i = 0; i < bundle->n_channels; i++) {
    const GcfChannel *channel = &layout->channels[bundle->first_channel + i];

    fill_constant_border (
        channel->width, channel->height, channel->border, bundle->patches[i], rect);
  }
}

void
gcf_unpack_image (const GcfImage *image, const Bundle *bundle, Rect rect)
{
  for (gint i = 0; i < bundle->n_channels; i++) {
    const GcfRaster *raster = &image->rasters[bundle->first_channel + i];

    gcf_codes_read_raster (raster, image->border, rect, bundle->patches[i]);
    if (image->border == GCF_BORDER_CONSTANT)
      fill_constant_border (
          raster->width, raster->height, raster->outside, bundle->patches[i], rect);
  }
}

typedef struct {
  const GcfPixels *pixels;
  const GcfImage *image;
} Frame;

static void
unpack_band (gconstpointer data, gint band, gpointer scratch)
{
  const Frame *frame = data;
  const GcfLayout *layout = &frame->pixels->layout;
  const gint y = band * PIECE_HEIGHT;

  for (gint first = 0; first < layout->n_channels; first += bundle_size (layout)) {
    const GcfChannel *channel = &layout->channels[first];
    Bundle bundle = { first, bundle_size (layout) };

    for (gint x = 0; x < channel->width && y < channel->height; x += PIECE_WIDTH) {
      for (gint i = 0; i < bundle.n_channels; i++) {
        const GcfRaster *raster = &frame->image->rasters[first + i];

        bundle.patches[i] = (Patch){ gcf_raster_row (raster, y) + x, raster->pitch, LANES };
      }
      unpack_weighed (frame->pixels, &bundle,
          (Rect){ x, y, MIN (PIECE_WIDTH, channel->width - x),
              MIN (PIECE_HEIGHT, channel->height - y) });
    }
  }
}

gboolean
gcf_unpack_frame (
    GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error)
{
  return gcf_workers_run (gcf_host (backend)->workers, unpack_band, &(Frame){ pixels, image },
      divide_up (pixels->layout.channels[0].height, PIECE_HEIGHT), 0, error);
}
