#include "lib/graph/operand.h"

GcfOperand *
gcf_operand_new (GcfForm *form, GcfExtent extent)
{
  GcfOperand *operand = g_new (GcfOperand, 1);

  operand->form = gcf_form_ref (form);
  operand->block = NULL;
  operand->extent = extent;
  operand->job = 0;
  operand->refs = 1;
  return operand;
}

GcfOperand *
gcf_operand_ref (GcfOperand *operand)
{
  g_atomic_int_inc (&operand->refs);
  return operand;
}

void
gcf_operand_unref (GcfOperand *operand)
{
  if (!g_atomic_int_dec_and_test (&operand->refs))
    return;
  g_clear_pointer (&operand->block, gcf_block_unref);
  gcf_form_unref (operand->form);
  g_free (operand);
}

gboolean
gcf_operand_is_private (GcfOperand *operand)
{
  return g_atomic_int_get (&operand->refs) == 1;
}

/* Describes a channel but for its data, and gives the bytes to that from the block's start. @end is
 * where the channel before it ends. */
static gsize
lay_out (GcfOperand *operand, gint index, gsize end)
{
  const GcfChannel *channel = &operand->form->layout.channels[index];
  const GcfTransform *transform = &operand->form->geometry.channels[index];
  GcfRaster *raster = &operand->image.rasters[index];
  const gint n_floats = 2 * transform->spectrum_width;

  switch (operand->extent) {
    case GCF_EXTENT_SPECTRUM:
      *raster = (GcfRaster){ NULL, n_floats, transform->spectrum_height, n_floats, 1 };
      return transform->spectrum_offset;
    case GCF_EXTENT_PADDED:
      *raster = (GcfRaster){ NULL, transform->width, transform->height, transform->width, 1 };
      return transform->padded_offset;
    default:
      *raster = (GcfRaster){ NULL, channel->width, channel->height,
        (channel->width + GCF_PITCH_MULTIPLE - 1) / GCF_PITCH_MULTIPLE * GCF_PITCH_MULTIPLE, 1,
        channel->border };
      return end;
  }
}

gboolean
gcf_operand_allocate (GcfOperand *operand, GcfBackend *backend, GError **error)
{
  const GcfLayout *layout = &operand->form->layout;
  GcfImage *image = &operand->image;
  gsize offsets[GCF_MAX_CHANNELS] = { 0 }, end = 0;

  if (operand->block)
    return TRUE;

  image->border = operand->extent == GCF_EXTENT_FRAME ? layout->border : GCF_BORDER_WRAP;
  image->n_rasters = layout->n_channels;
  for (gint i = 0; i < image->n_rasters; i++) {
    offsets[i] = lay_out (operand, i, end);
    end = offsets[i] + sizeof (gfloat) * image->rasters[i].pitch * image->rasters[i].height;
  }
  operand->block = backend->funcs->alloc (backend, MAX (end, operand->form->room), error);
  for (gint i = 0; operand->block && i < image->n_rasters; i++)
    image->rasters[i].data = (gfloat *) ((guint8 *) operand->block->data + offsets[i]);
  return operand->block != NULL;
}

void
gcf_operand_take_over (GcfOperand *operand, GcfOperand *other)
{
  operand->block = g_steal_pointer (&other->block);
  operand->image = other->image;
}
