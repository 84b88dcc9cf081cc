#include "lib/plan/geometry.h"

#include "lib/bounds.h"
#include "lib/error.h"

#include <string.h>

#define CHANNEL_ALIGNMENT 256

/* The two sides share what a fast length has to spare, so that a kernel can grow into it. */
static gint
pad_axis (gint size, GcfSpan needed, GcfFastLength fast_length, GcfSpan *margin)
{
  const gint least = size + needed.before + needed.after;
  const gint length = fast_length (least);

  margin->before = needed.before + (length - least) / 2;
  margin->after = length - size - margin->before;
  return length;
}

static gsize
reserve (gsize *total, gsize bytes)
{
  const gsize offset = (*total + CHANNEL_ALIGNMENT - 1) / CHANNEL_ALIGNMENT * CHANNEL_ALIGNMENT;

  *total = offset + bytes;
  return offset;
}

gboolean
gcf_geometry_init (GcfGeometry *geometry, const GcfLayout *layout, GcfAxes axes, gboolean circular,
    const GcfReach *reach, GcfFastLength fast_length, GError **error)
{
  memset (geometry, 0, sizeof *geometry);
  geometry->axes = axes;
  geometry->circular = circular;
  geometry->n_channels = layout->n_channels;

  for (gint i = 0; i < layout->n_channels; i++) {
    const GcfChannel *channel = &layout->channels[i];
    GcfTransform *transform = &geometry->channels[i];
    gint width = channel->width, height = channel->height;

    if (!circular && axes != GCF_AXES_COLUMNS)
      width = pad_axis (width, reach->x[channel->halvings_x], fast_length, &transform->margin_x);
    if (!circular && axes != GCF_AXES_ROWS)
      height = pad_axis (height, reach->y[channel->halvings_y], fast_length, &transform->margin_y);
    if ((guint64) width * height > GCF_MAX_PADDED_SAMPLES) {
      g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
          "The padded frame would be %dx%d, past the limit of %" G_GUINT64_FORMAT
          " samples. Use a smaller frame, or smaller or fewer kernels.",
          width, height, GCF_MAX_PADDED_SAMPLES);
      return FALSE;
    }

    transform->axes = axes;
    transform->width = width;
    transform->height = height;
    transform->spectrum_width = axes == GCF_AXES_COLUMNS ? width : width / 2 + 1;
    transform->spectrum_height = axes == GCF_AXES_COLUMNS ? height / 2 + 1 : height;
    transform->spectrum_offset =
        reserve (&geometry->spectrum_bytes, gcf_transform_bins (transform) * 2 * sizeof (gfloat));
    transform->padded_offset =
        reserve (&geometry->padded_bytes, (gsize) width * height * sizeof (gfloat));
  }
  return TRUE;
}

gboolean
gcf_geometry_covers (const GcfGeometry *geometry, const GcfLayout *layout, const GcfReach *reach)
{
  if (geometry->circular)
    return TRUE;

  for (gint i = 0; i < geometry->n_channels; i++) {
    const GcfChannel *channel = &layout->channels[i];

    if (!gcf_span_covers (geometry->channels[i].margin_x, reach->x[channel->halvings_x]) ||
        !gcf_span_covers (geometry->channels[i].margin_y, reach->y[channel->halvings_y]))
      return FALSE;
  }
  return TRUE;
}

gboolean
gcf_geometry_equal (const GcfGeometry *a, const GcfGeometry *b)
{
  if (a == b)
    return TRUE;
  if (a->axes != b->axes || a->circular != b->circular || a->n_channels != b->n_channels)
    return FALSE;

  /* All else follows from the sizes and the margins. */
  for (gint i = 0; i < a->n_channels; i++) {
    const GcfTransform *first = &a->channels[i], *second = &b->channels[i];

    if (first->width != second->width || first->height != second->height ||
        memcmp (&first->margin_x, &second->margin_x, sizeof (GcfSpan)) != 0 ||
        memcmp (&first->margin_y, &second->margin_y, sizeof (GcfSpan)) != 0)
      return FALSE;
  }
  return TRUE;
}

GcfForm *
gcf_form_new (const GcfLayout *layout, GcfAxes axes, gboolean circular, const GcfReach *reach,
    GcfFastLength fast_length, GError **error)
{
  GcfForm *form = g_atomic_rc_box_new (GcfForm);

  form->layout = *layout;
  form->room = 0;
  if (!gcf_geometry_init (&form->geometry, layout, axes, circular, reach, fast_length, error))
    g_clear_pointer (&form, gcf_form_unref);
  return form;
}

GcfForm *
gcf_form_new_plain (const GcfFormat *format, GcfFastLength fast_length)
{
  GcfFormat progressive = *format;
  GcfLayout layout;

  progressive.interlaced = FALSE;
  gcf_layout_init (&layout, &progressive, &(GcfUnpacking){ 0 }, FALSE);
  return gcf_form_new (&layout, GCF_AXES_BOTH, !fast_length, &(GcfReach){ 0 }, fast_length, NULL);
}

GcfForm *
gcf_form_new_floats (gint width, gint height, gint n_planes, GError **error)
{
  const GcfFormat format = gcf_format_float (width, height);
  GcfLayout layout;

  gcf_layout_init (&layout, &format, &(GcfUnpacking){ GCF_BORDER_WRAP }, FALSE);
  while (layout.n_channels < n_planes)
    layout.channels[layout.n_channels++] = layout.channels[0];
  return gcf_form_new (&layout, GCF_AXES_BOTH, TRUE, NULL, NULL, error);
}

GcfForm *
gcf_form_ref (GcfForm *form)
{
  return g_atomic_rc_box_acquire (form);
}

void
gcf_form_unref (GcfForm *form)
{
  g_atomic_rc_box_release (form);
}
