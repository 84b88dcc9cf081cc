#include "tests/backends/plain.h"

#include "lib/pixel/colour.h"

/* Channels that make a pixel together. */
typedef struct {
  const GcfPixels *pixels;
  const GcfChannel *first;
  gint n_colours;
} Colours;

static Colours
colours_of (const GcfPixels *pixels, gint index)
{
  const GcfChannel *channel = &pixels->layout.channels[index];

  if (!gcf_layout_is_coupled (&pixels->layout))
    return (Colours){ pixels, channel, 1 };
  return (Colours){ pixels, channel - channel->component, 3 };
}

/* The nearest sample, if the component is subsampled against the channels. */
static gfloat
read_level (Colours colours, gint component, gint x, gint y)
{
  const GcfLayout *layout = &colours.pixels->layout;
  const GcfComponent *codes = &layout->format.components[component];
  const gint field = colours.first->field;

  if (layout->to_rgb) {
    x >>= codes->halvings_x;
    y = MIN (y >> codes->halvings_y, gcf_layout_field_rows (layout, component, field) - 1);
  }

  const guint8 *address =
      gcf_sample_address (layout, &colours.pixels->source, component, field, x, y);
  return (gcf_code_read (&layout->format, address) - codes->black) / codes->range;
}

static GcfPixel
read_source (Colours colours, gint x, gint y)
{
  const GcfLayout *layout = &colours.pixels->layout;
  GcfPixel pixel = { .alpha = layout->premultiply ? read_level (colours, GCF_COMPONENT_EXTRA, x, y)
                                                  : 1 };

  for (gint i = 0; i < colours.n_colours; i++)
    pixel.colours[i] = read_level (colours, colours.first->component + i, x, y);
  return gcf_pixel_decode (layout, pixel, colours.n_colours);
}

gfloat
plain_load (const GcfPixels *pixels, gint index, gint x, gint y)
{
  const GcfChannel *channel = &pixels->layout.channels[index];
  const gint column = gcf_border_index (pixels->layout.border, x, channel->width);
  const gint row = gcf_border_index (pixels->layout.border, y, channel->height);
  const Colours colours = colours_of (pixels, index);

  if (column < 0 || row < 0)
    return channel->border;

  const GcfPixel pixel =
      gcf_pixel_weigh (&pixels->layout, read_source (colours, column, row), colours.n_colours);
  return channel->component == GCF_COMPONENT_EXTRA ? pixel.alpha
                                                   : pixel.colours[channel - colours.first];
}

static GcfPixel
finish_pixel (Colours colours, const GcfImage *filtered, gint x, gint y)
{
  const GcfLayout *layout = &colours.pixels->layout;
  const GcfLevels *levels = &colours.pixels->levels;
  const GcfRaster *rasters = filtered->rasters + (colours.first - layout->channels);
  const GcfPixel source = read_source (colours, x, y);
  const gint n = colours.n_colours;
  GcfPixel pixel = { .alpha = layout->premultiply ? gcf_raster_at (rasters + n, x, y) : 1 };

  for (gint i = 0; i < n; i++)
    pixel.colours[i] = gcf_raster_at (rasters + i, x, y);
  pixel = gcf_pixel_blend (
      layout, levels, gcf_pixel_keep_black (layout, levels, pixel, source, n), source, n);
  return gcf_pixel_encode (layout, levels, pixel, colours.first->component, n);
}

/* Of a colour's sample, which is the mean over its pixels. */
static gfloat
finish_level (Colours colours, const GcfImage *filtered, gint colour, gint x, gint y)
{
  const GcfLayout *layout = &colours.pixels->layout;
  const GcfComponent *where = &layout->format.components[colours.first->component + colour];
  const gint across = layout->to_rgb ? 1 << where->halvings_x : 1;
  const gint down = layout->to_rgb ? 1 << where->halvings_y : 1;
  gfloat sum = 0, count = 0;

  for (gint row = y * down; row < MIN ((y + 1) * down, colours.first->height); row++) {
    for (gint column = x * across; column < MIN ((x + 1) * across, colours.first->width);
         column++) {
      sum += finish_pixel (colours, filtered, column, row).colours[colour];
      count++;
    }
  }
  return sum / count;
}

gfloat
plain_code (const GcfPixels *pixels, const GcfImage *filtered, gint component, gint x, gint row)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfComponent *codes = &layout->format.components[component];
  const gint field = row % layout->n_fields, y = row / layout->n_fields;
  const gint index = field * layout->n_channels / layout->n_fields + component;

  if (component == GCF_COMPONENT_EXTRA && !layout->premultiply)
    return gcf_code_read (
        &layout->format, gcf_sample_address (layout, &pixels->source, component, field, x, y));

  const Colours colours = colours_of (pixels, index);
  if (component == GCF_COMPONENT_EXTRA)
    return codes->black + finish_pixel (colours, filtered, x, y).alpha * codes->range;

  const gboolean dither = pixels->levels.dither && layout->format.type != GCF_SAMPLE_F32;
  return codes->black + (dither ? gcf_dither (x, row) : 0) +
      finish_level (colours, filtered, component - colours.first->component, x, y) * codes->range;
}

void
plain_pack (const GcfPixels *pixels, const GcfImage *filtered)
{
  const GcfLayout *layout = &pixels->layout;

  for (gint i = 0; i < GCF_MAX_COMPONENTS; i++) {
    const GcfComponent *component = &layout->format.components[i];

    for (gint n = 0; n < component->width * component->height; n++) {
      const gint x = n % component->width, row = n / component->width;

      gcf_code_write (&layout->format,
          gcf_sample_address (
              layout, &pixels->target, i, row % layout->n_fields, x, row / layout->n_fields),
          plain_code (pixels, filtered, i, x, row));
    }
  }
}
