/* Moves a signal's values to and from the host. Declared in signal.h. */

#include "lib/graph/signal-private.h"

/* Applies the scale that is still owed, and clears the gaps between the channels. */
static void
finish_host_copy (const GcfOperand *operand, guint8 *host)
{
  gsize end = 0;

  for (gint i = 0; i < operand->image.n_rasters; i++) {
    const GcfRaster *raster = &operand->image.rasters[i];
    const gsize offset = (guint8 *) raster->data - (guint8 *) operand->block->data;
    const gsize n_values = (gsize) raster->pitch * raster->height;
    gfloat *values = (gfloat *) (host + offset);

    memset (host + end, 0, offset - end);
    for (gsize n = 0; raster->scale != 1 && n < n_values; n++)
      values[n] *= raster->scale;
    end = offset + n_values * sizeof (gfloat);
  }
}

gboolean
gcf_signal_read (GcfSignal *signal, gpointer host, GError **error)
{
  GcfEngine *engine = signal->frame->engine;
  GcfBackend *backend = engine->backend;
  GcfJob *job = gcf_job_new (engine, "map", FALSE);
  g_autoptr (GcfOperand) values = gcf_operand_ref (gcf_signal_compute (signal, job));

  if (!gcf_job_run (job, error) || !gcf_engine_begin (engine, "read", FALSE, error))
    return FALSE;
  const gboolean ok =
      backend->funcs->read (backend, host, values->block->data, values->block->size, error);
  gcf_engine_end (engine);
  gcf_engine_count_crossing (engine, &engine->stats.downloads);
  if (ok)
    finish_host_copy (values, host);
  return ok;
}

GcfSignal *
gcf_signal_new_edited (GcfSignal *original, gconstpointer host, GError **error)
{
  g_autoptr (GcfSignal) signal = gcf_signal_new (original, GCF_ORIGIN_GIVEN, original->form, 0);
  GcfEngine *engine = signal->frame->engine;
  GcfBackend *backend = engine->backend;
  GcfOperand *values =
      gcf_operand_new (signal->form, signal->padded ? GCF_EXTENT_PADDED : GCF_EXTENT_SPECTRUM);

  signal->edited = TRUE;
  signal->values[signal->form->layout.to_rgb].operand = values;
  if (!gcf_engine_begin (engine, "write", FALSE, error))
    return NULL;
  const gboolean ok = gcf_operand_allocate (values, backend, error) &&
      backend->funcs->write (backend, values->block->data, host, values->block->size, error);
  gcf_engine_end (engine);
  gcf_engine_count_crossing (engine, &engine->stats.uploads);
  return ok ? g_steal_pointer (&signal) : NULL;
}
