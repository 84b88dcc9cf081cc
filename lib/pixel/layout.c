#include "lib/pixel/layout.h"

#include <string.h>

static gfloat
in_channel_units (const GcfLayout *layout, gfloat level)
{
  return layout->linear ? gcf_transfer_to_light (&layout->format.transfer, level) : level;
}

/* The constant border is an opaque grey pixel, unpacked like any other. */
static gfloat
border_of (const GcfLayout *layout, gint component, gfloat level)
{
  if (component == GCF_COMPONENT_EXTRA)
    return 1;
  if (component > 0 && layout->format.model == GCF_MODEL_YUV && !layout->to_rgb)
    return 0;
  return fmaxf (in_channel_units (layout, level) - layout->threshold, 0);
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
  layout->threshold =
      unpacking->threshold > 0 ? in_channel_units (layout, unpacking->threshold) : 0;
  layout->to_rgb =
      format->model == GCF_MODEL_YUV && (colour_kernel || layout->linear || layout->threshold > 0);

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
