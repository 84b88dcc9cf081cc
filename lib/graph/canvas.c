#include "lib/graph/canvas.h"

#include "lib/graph/engine-private.h"

/* Strides are odd multiples of this, which keeps a column's rows from evicting each other. */
#define ROW_ALIGNMENT ((gsize) 128)

GcfCanvas
gcf_canvas_over (GcfEngine *engine, const GcfFormat *format, const GcfPlanes *planes)
{
  return (GcfCanvas){ { engine, *format, *planes },
    { *planes, .on_device = TRUE, .on_our_stream = TRUE } };
}

gboolean
gcf_canvas_fit (GcfCanvas *canvas, GcfEngine *engine, const GcfFormat *format, GError **error)
{
  gsize offsets[GCF_MAX_PLANES] = { 0 }, size = 0;
  GcfPlanes planes = { 0 };

  for (gint i = 0; i < format->n_planes; i++) {
    planes.stride[i] = (((format->row_bytes[i] - 1) / ROW_ALIGNMENT + 1) | 1) * ROW_ALIGNMENT;
    offsets[i] = size;
    size += planes.stride[i] * format->rows[i];
  }
  if (!canvas->block || canvas->block->size != size) {
    gcf_canvas_clear (canvas);
    canvas->block = gcf_engine_alloc (engine, size, error);
  }

  GcfBlock *block = canvas->block;
  if (!block)
    return FALSE;
  for (gint i = 0; i < format->n_planes; i++)
    planes.data[i] = (guint8 *) block->data + offsets[i];
  *canvas = gcf_canvas_over (engine, format, &planes);
  canvas->block = block;
  return TRUE;
}

void
gcf_canvas_clear (GcfCanvas *canvas)
{
  g_clear_pointer (&canvas->block, gcf_block_unref);
}
