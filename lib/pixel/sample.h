/* Unpacking and packing, one sample at a time. This is the definition: the device runs it as it
 * stands, and each back end's shortcuts must agree with it.
 *
 * Positions are inside the channel or component, and rows count within a field. */
#pragma once

#include "lib/pixel/layout.h"

#include <string.h>

/* One frame's way through a filter. Source and target have the layout's format and never overlap.
 */
typedef struct {
  GcfLayout layout;
  GcfLevels levels;
  GcfPlanes source, target;
} GcfPixels;

/* Each channel as float32: its value at (x, y) is scale * data[y * pitch + x]. Owns nothing. */
typedef struct {
  gfloat *data[GCF_MAX_CHANNELS];
  gint pitch[GCF_MAX_CHANNELS];
  gfloat scale[GCF_MAX_CHANNELS];
} GcfFloats;

GCF_INLINE guint8 *
gcf_sample_address (
    const GcfLayout *layout, const GcfPlanes *planes, gint component, gint field, gint x, gint y)
{
  const GcfComponent *where = &layout->format.components[component];
  const gsize row = (gsize) y * layout->n_fields + field;

  return planes->data[where->plane] + row * planes->stride[where->plane] + where->offset +
      (gsize) x * where->step;
}

/* The device would copy byte by byte unless told that samples are aligned, as there they are. */
#ifdef __CUDA_ARCH__
#define GCF_SAMPLE_AT(address, size) __builtin_assume_aligned (address, size)
#else
#define GCF_SAMPLE_AT(address, size) (address)
#endif

GCF_INLINE gfloat
gcf_code_read (const GcfFormat *format, const guint8 *address)
{
  if (format->type == GCF_SAMPLE_U8)
    return *address;
  if (format->type == GCF_SAMPLE_F32) {
    gfloat value;
    memcpy (&value, GCF_SAMPLE_AT (address, 4), sizeof value);
    return value;
  }

  guint16 word;
  memcpy (&word, GCF_SAMPLE_AT (address, 2), sizeof word);
  if (format->type == GCF_SAMPLE_U16_SWAPPED)
    word = (guint16) (word << 8 | word >> 8);
  return (gfloat) (word >> format->shift & format->max_code);
}

/* Rounds and clamps to the format's codes, with NaN going to code 0. */
GCF_INLINE void
gcf_code_write (const GcfFormat *format, guint8 *address, gfloat code)
{
  if (format->type == GCF_SAMPLE_F32) {
    memcpy (GCF_SAMPLE_AT (address, 4), &code, sizeof code);
    return;
  }

  const gint rounded = (gint) rintf (fminf (fmaxf (code, 0), (gfloat) format->max_code));
  if (format->type == GCF_SAMPLE_U8) {
    *address = (guint8) rounded;
    return;
  }

  guint16 word = (guint16) (rounded << format->shift);
  if (format->type == GCF_SAMPLE_U16_SWAPPED)
    word = (guint16) (word << 8 | word >> 8);
  memcpy (GCF_SAMPLE_AT (address, 2), &word, sizeof word);
}

/* A source component's signal level at pixel (@x, @y); the nearest sample, if it is subsampled. */
GCF_INLINE gfloat
gcf_level_at_pixel (const GcfPixels *pixels, gint component, gint field, gint x, gint y)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfComponent *codes = &layout->format.components[component];
  const gint last_row = gcf_layout_field_rows (layout, component, field) - 1;
  const guint8 *address = gcf_sample_address (layout, &pixels->source, component, field,
      x >> codes->halvings_x, MIN (y >> codes->halvings_y, last_row));

  return (gcf_code_read (&layout->format, address) - codes->black) / codes->range;
}

GCF_INLINE void
gcf_level_write (const GcfPixels *pixels, gint component, gint field, gint x, gint y, gfloat level)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfComponent *codes = &layout->format.components[component];

  gcf_code_write (&layout->format,
      gcf_sample_address (layout, &pixels->target, component, field, x, y),
      codes->black + level * codes->range);
}

GCF_INLINE gfloat
gcf_yuv_to_colour (const GcfFormat *format, gint colour, gfloat luma, gfloat cb, gfloat cr)
{
  const gfloat red = 2 * (1 - format->kr) * cr, blue = 2 * (1 - format->kb) * cb;

  if (colour == 1)
    return luma - (format->kr * red + format->kb * blue) / (1 - format->kr - format->kb);
  return luma + (colour == 0 ? red : blue);
}

/* The source's value in @channel, with @threshold taken off the colours. */
GCF_INLINE gfloat
gcf_channel_load_above (
    const GcfPixels *pixels, const GcfChannel *channel, gint x, gint y, gfloat threshold)
{
  const GcfLayout *layout = &pixels->layout;
  const gint field = channel->field;
  gfloat value;

  if (channel->component == GCF_COMPONENT_EXTRA)
    return gcf_level_at_pixel (pixels, GCF_COMPONENT_EXTRA, field, x, y);

  if (layout->to_rgb) {
    value = gcf_yuv_to_colour (&layout->format, channel->component,
        gcf_level_at_pixel (pixels, 0, field, x, y), gcf_level_at_pixel (pixels, 1, field, x, y),
        gcf_level_at_pixel (pixels, 2, field, x, y));
  } else {
    const GcfComponent *codes = &layout->format.components[channel->component];
    value = gcf_level_at_pixel (
        pixels, channel->component, field, x << codes->halvings_x, y << codes->halvings_y);
  }
  if (layout->linear)
    value = gcf_transfer_to_light (&layout->format.transfer, value);
  if (threshold > 0)
    value = fmaxf (value - threshold, 0);
  if (layout->premultiply)
    value *= gcf_level_at_pixel (pixels, GCF_COMPONENT_EXTRA, field, x, y);
  return value;
}

/* The value to be filtered at any position, inside the channel or not. */
GCF_INLINE gfloat
gcf_channel_load (const GcfPixels *pixels, const GcfChannel *channel, gint x, gint y)
{
  const gint column = gcf_border_index (pixels->layout.border, x, channel->width);
  const gint row = gcf_border_index (pixels->layout.border, y, channel->height);

  if (column < 0 || row < 0)
    return channel->border;
  return gcf_channel_load_above (pixels, channel, column, row, pixels->layout.threshold);
}

/* A colour's signal level from its @filtered value, in a pixel whose new alpha is @alpha. */
GCF_INLINE gfloat
gcf_channel_finish (const GcfPixels *pixels, const GcfChannel *channel, gint x, gint y,
    gfloat filtered, gfloat alpha)
{
  const GcfLayout *layout = &pixels->layout;
  gfloat value = pixels->levels.gain * filtered;

  if (pixels->levels.mix != 0)
    value += pixels->levels.mix * gcf_channel_load_above (pixels, channel, x, y, 0);
  if (layout->premultiply) {
    if (alpha * (gfloat) layout->format.max_code <= 0.5f)
      return 0;
    value /= alpha;
  }
  if (channel->component == 0 || layout->format.model != GCF_MODEL_YUV || layout->to_rgb)
    value += pixels->levels.bias;
  return layout->linear ? gcf_transfer_to_signal (&layout->format.transfer, value) : value;
}

GCF_INLINE void
gcf_extra_copy (const GcfPixels *pixels, gint field, gint x, gint y)
{
  const GcfLayout *layout = &pixels->layout;
  const guint8 *from =
      gcf_sample_address (layout, &pixels->source, GCF_COMPONENT_EXTRA, field, x, y);

  gcf_code_write (&layout->format,
      gcf_sample_address (layout, &pixels->target, GCF_COMPONENT_EXTRA, field, x, y),
      gcf_code_read (&layout->format, from));
}

/* Packs one sample of a layout that is not coupled. The first colour brings the extra along. */
GCF_INLINE void
gcf_channel_store (
    const GcfPixels *pixels, const GcfChannel *channel, gint x, gint y, gfloat filtered)
{
  gcf_level_write (pixels, channel->component, channel->field, x, y,
      gcf_channel_finish (pixels, channel, x, y, filtered, 1));
  if (channel->component == 0 && gcf_layout_copies_extra (&pixels->layout))
    gcf_extra_copy (pixels, channel->field, x, y);
}

GCF_INLINE gfloat
gcf_floats_at (const GcfFloats *floats, gint channel, gint x, gint y)
{
  return floats->scale[channel] * floats->data[channel][(gsize) y * floats->pitch[channel] + x];
}

/* Packs a coupled pixel's extra component, and gives its three colours' signal levels. */
GCF_INLINE void
gcf_pixel_finish (const GcfPixels *pixels, const GcfFloats *filtered, gint field, gint x, gint y,
    gfloat colours[3])
{
  const GcfLayout *layout = &pixels->layout;
  const gint first = field * (layout->n_channels / layout->n_fields);
  gfloat alpha = 1;

  if (layout->premultiply) {
    const gfloat mix = pixels->levels.mix;
    alpha = (1 - mix) * gcf_floats_at (filtered, first + GCF_COMPONENT_EXTRA, x, y) +
        mix * gcf_level_at_pixel (pixels, GCF_COMPONENT_EXTRA, field, x, y);
    alpha = fminf (fmaxf (alpha, 0), 1);
    gcf_level_write (pixels, GCF_COMPONENT_EXTRA, field, x, y, alpha);
  } else if (gcf_layout_copies_extra (layout)) {
    gcf_extra_copy (pixels, field, x, y);
  }
  for (gint colour = 0; colour < 3; colour++) {
    colours[colour] = gcf_channel_finish (pixels, &layout->channels[first + colour], x, y,
        gcf_floats_at (filtered, first + colour, x, y), alpha);
  }
}

/* Packs one cell of a coupled layout: the pixels that share the chroma sample at (@cell_x,
 * @cell_y), which gets their mean. Without subsampling a cell is a pixel. */
GCF_INLINE void
gcf_cell_store (
    const GcfPixels *pixels, const GcfFloats *filtered, gint field, gint cell_x, gint cell_y)
{
  const GcfLayout *layout = &pixels->layout;
  const GcfFormat *format = &layout->format;
  const GcfComponent *chroma = &format->components[1];
  const gint end_x = MIN ((cell_x + 1) << chroma->halvings_x, format->width);
  const gint end_y =
      MIN ((cell_y + 1) << chroma->halvings_y, gcf_layout_field_rows (layout, 0, field));
  gfloat second = 0, third = 0, count = 0;

  for (gint y = cell_y << chroma->halvings_y; y < end_y; y++) {
    for (gint x = cell_x << chroma->halvings_x; x < end_x; x++) {
      gfloat colours[3];
      gcf_pixel_finish (pixels, filtered, field, x, y, colours);
      if (layout->to_rgb) {
        const gfloat red = colours[0], green = colours[1], blue = colours[2];
        colours[0] = green + format->kr * (red - green) + format->kb * (blue - green);
        colours[1] = (blue - colours[0]) / (2 * (1 - format->kb));
        colours[2] = (red - colours[0]) / (2 * (1 - format->kr));
      }
      gcf_level_write (pixels, 0, field, x, y, colours[0]);
      second += colours[1];
      third += colours[2];
      count++;
    }
  }

  /* The last luma row of a field may have no chroma row of its own. */
  if (count > 0 && cell_y < gcf_layout_field_rows (layout, 1, field)) {
    gcf_level_write (pixels, 1, field, cell_x, cell_y, second / count);
    gcf_level_write (pixels, 2, field, cell_x, cell_y, third / count);
  }
}
