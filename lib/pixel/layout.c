#include "lib/pixel/layout.h"

#include "lib/pixel/colour.h"
#include "lib/pixel/opacity.h"

#include <string.h>

/* YUV far outside the gamut comes to levels of 2.2, and the steepest curve takes those to this. */
#define PEAK_OVER_WHITE 16

/* An opaque grey pixel, unpacked like any other. */
static gfloat
in_channel_units (const GcfLayout *layout, gfloat level)
{
  const GcfPixel grey = { { level }, 1 };

  return gcf_pixel_weigh (layout, gcf_pixel_decode (layout, grey, 1), 1).colours[0];
}

static gfloat
border_of (const GcfLayout *layout, gint component, gfloat level)
{
  if (component == GCF_COMPONENT_EXTRA)
    return 1;
  return gcf_layout_is_chroma (layout, component) ? 0 : in_channel_units (layout, level);
}

static void
set_matrices (GcfLayout *layout)
{
  const gfloat kr = layout->format.kr, kb = layout->format.kb;

  layout->red_by_cr = 2 * (1 - kr);
  layout->blue_by_cb = 2 * (1 - kb);
  layout->green_by_cb = -kb * layout->blue_by_cb / (1 - kr - kb);
  layout->green_by_cr = -kr * layout->red_by_cr / (1 - kr - kb);
  layout->cb_by_blue = 1 / layout->blue_by_cb;
  layout->cr_by_red = 1 / layout->red_by_cr;
}

static void
add_channel (GcfLayout *layout, gint component, gint field, gfloat border_level)
{
  const gint sized_as = layout->to_rgb ? 0 : component;
  const GcfComponent *size = &layout->format.components[sized_as];

  layout->channels[layout->n_channels++] = (GcfChannel){
    .component = component,
    .field = field,
    .width = size->width,
    .height = gcf_layout_field_rows (layout, sized_as, field),
    .halvings_x = size->halvings_x,
    .halvings_y = size->halvings_y + layout->n_fields - 1,
    .border = border_of (layout, component, border_level),
  };
}

void
gcf_layout_init (GcfLayout *layout, const GcfFormat *format, const GcfUnpacking *unpacking,
    gboolean colour_kernel)
{
  const gint n_colours = gcf_format_n_colours (format);

  memset (layout, 0, sizeof *layout);
  layout->format = *format;
  layout->border = unpacking->border;
  layout->linear = unpacking->linear_light;
  layout->premultiply = unpacking->premultiply && format->extra == GCF_EXTRA_ALPHA;
  layout->glow = unpacking->glow && layout->premultiply;
  layout->fills = unpacking->fills && !layout->premultiply && gcf_format_may_have_holes (format);
  layout->boost = 1 - exp2f (-unpacking->highlight_boost);
  layout->boosted_white = 1 / (1 - layout->boost);
  if (unpacking->threshold > 0)
    layout->threshold = in_channel_units (layout, unpacking->threshold);
  layout->to_rgb = format->model == GCF_MODEL_YUV &&
      (colour_kernel || layout->linear || layout->threshold > 0 || layout->boost > 0 ||
          layout->glow);
  if (layout->to_rgb)
    set_matrices (layout);

  /* A component with a single row cannot give one to each field. */
  layout->n_fields = format->interlaced && format->components[n_colours - 1].height > 1 ? 2 : 1;

  for (gint field = 0; field < layout->n_fields; field++) {
    for (gint colour = 0; colour < n_colours; colour++)
      add_channel (layout, colour, field, unpacking->border_value);
    if (layout->premultiply)
      add_channel (layout, GCF_COMPONENT_EXTRA, field, unpacking->border_value);
  }
}

gboolean
gcf_layout_equal (const GcfLayout *a, const GcfLayout *b)
{
  /* Every member has four bytes, so there is no padding, and -0 against 0 only costs a cache miss.
   */
  return memcmp ((const guint8 *) a, (const guint8 *) b, sizeof *a) == 0;
}

void
gcf_layout_forget_levels (GcfLayout *layout)
{
  layout->threshold = layout->threshold > 0 ? 1 : 0;
  layout->boost = layout->boost > 0 ? 1 : 0;
  layout->boosted_white = 1;
  for (gint i = 0; i < layout->n_channels; i++)
    layout->channels[i].border = 0;
}

gdouble
gcf_layout_count_samples (const GcfLayout *layout)
{
  gdouble count = 0;

  for (gint i = 0; i < layout->n_channels; i++)
    count += (gdouble) layout->channels[i].width * layout->channels[i].height;
  return count;
}

gfloat
gcf_layout_peak (const GcfLayout *layout)
{
  const GcfFormat *format = &layout->format;

  if (format->type == GCF_SAMPLE_F32)
    return INFINITY;
  return PEAK_OVER_WHITE * layout->boosted_white * (gfloat) format->max_code /
      format->components[0].range;
}
