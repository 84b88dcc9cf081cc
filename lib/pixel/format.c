#include "lib/pixel/format.h"

GcfFormat
gcf_format_grey (gint width, gint height)
{
  return (GcfFormat){
    .width = width,
    .height = height,
    .max_code = G_MAXUINT8,
    .components = { { .step = 1, .width = width, .height = height, .range = G_MAXUINT8 } },
    .n_planes = 1,
    .row_bytes = { width },
    .rows = { height },
  };
}

void
gcf_format_resize (GcfFormat *format, gint width, gint height)
{
  format->width = width;
  format->height = height;
  for (gint i = 0; i < GCF_MAX_PLANES; i++)
    format->row_bytes[i] = 0;

  for (gint i = 0; i < GCF_MAX_COMPONENTS && format->components[i].width > 0; i++) {
    GcfComponent *component = &format->components[i];

    component->width = ((width - 1) >> component->halvings_x) + 1;
    component->height = ((height - 1) >> component->halvings_y) + 1;

    const gint end = component->offset + (component->width - 1) * component->step +
        gcf_format_sample_bytes (format);
    format->n_planes = MAX (format->n_planes, component->plane + 1);
    format->row_bytes[component->plane] = MAX (format->row_bytes[component->plane], end);
    format->rows[component->plane] = component->height;
  }
}

gsize
gcf_format_get_offset (const GcfFormat *format, gint plane, gsize stride, gint x, gint y)
{
  const GcfComponent *first = format->components;

  while (first->plane != plane)
    first++;
  return (y >> first->halvings_y) * stride + (gsize) (x >> first->halvings_x) * first->step;
}

GcfPlanes
gcf_planes_from (const GcfPlanes *planes, const GcfFormat *format, gint x, gint y)
{
  GcfPlanes moved = *planes;

  for (gint plane = 0; plane < format->n_planes; plane++)
    moved.data[plane] += gcf_format_get_offset (format, plane, planes->stride[plane], x, y);
  return moved;
}

GcfFormat
gcf_format_float (gint width, gint height)
{
  GcfFormat format = gcf_format_grey (width, height);

  format.type = GCF_SAMPLE_F32;
  format.components[0].step = sizeof (gfloat);
  format.components[0].range = 1;
  format.row_bytes[0] *= sizeof (gfloat);
  return format;
}
