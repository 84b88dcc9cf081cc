#include "elements/base/gstcufftstats.h"

void
gst_cufft_stats_clear (GstCufftStats *stats)
{
  g_clear_pointer (&stats->engine, gcf_engine_unref);
  gst_clear_structure (&stats->final);
  g_mutex_clear (&stats->lock);
}

void
gst_cufft_stats_set_backend (GstCufftStats *stats, GstCufftBackend backend)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&stats->lock);

  stats->backend = backend;
}

GstCufftBackend
gst_cufft_stats_get_backend (GstCufftStats *stats)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&stats->lock);

  return stats->backend;
}

void
gst_cufft_stats_note_frame (GstCufftStats *stats, GcfEngine *engine, gboolean passed)
{
  g_autoptr (GcfEngine) previous = NULL;

  g_mutex_lock (&stats->lock);
  if (stats->engine != engine) {
    previous = stats->engine;
    stats->engine = gcf_engine_ref (engine);
    stats->n_passed = 0;
  }
  stats->n_passed += passed;
  stats->passing = passed;
  g_mutex_unlock (&stats->lock);
}

void
gst_cufft_stats_count (GstCufftStats *stats, guint count)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&stats->lock);

  stats->own_count += count;
}

GstStructure *
gst_cufft_stats_read (GstCufftStats *stats)
{
  GcfStats now = { .backend = "", .device = "" };

  g_mutex_lock (&stats->lock);
  g_autoptr (GcfEngine) engine = stats->engine ? gcf_engine_ref (stats->engine) : NULL;
  GstStructure *final = !engine && stats->final ? gst_structure_copy (stats->final) : NULL;
  const guint64 n_passed = stats->n_passed, own_count = stats->own_count;
  const gboolean passing = stats->passing;
  g_mutex_unlock (&stats->lock);

  if (final)
    return final;
  if (engine)
    gcf_engine_get_stats (engine, &now);
  /* clang-format off */
  GstStructure *structure = gst_structure_new ("application/x-cufft-stats",
      "backend", G_TYPE_STRING, now.backend,
      "device", G_TYPE_STRING, now.device,
      "path", G_TYPE_STRING, passing ? "passthrough" : now.path,
      "strategy", G_TYPE_STRING, passing ? "" : now.strategy,
      "padded-width", G_TYPE_INT, passing ? 0 : now.padded_width,
      "padded-height", G_TYPE_INT, passing ? 0 : now.padded_height,
      "frames", G_TYPE_UINT64, now.frames + n_passed,
      "uploads", G_TYPE_UINT64, now.uploads,
      "downloads", G_TYPE_UINT64, now.downloads,
      "device-time", G_TYPE_UINT64, now.frame_ns,
      "memory", G_TYPE_UINT64, (guint64) now.usage.bytes,
      "pinned-memory", G_TYPE_UINT64, (guint64) now.usage.pinned_bytes,
      stats->own.count, G_TYPE_UINT64, own_count,
      NULL);
  /* clang-format on */
  if (stats->own.gauge)
    gst_structure_set (structure, stats->own.gauge, G_TYPE_DOUBLE, (gdouble) now.gauge, NULL);
  return structure;
}

void
gst_cufft_stats_stop (GstCufftStats *stats)
{
  GstStructure *final = gst_cufft_stats_read (stats);

  g_mutex_lock (&stats->lock);
  G_GNUC_UNUSED g_autoptr (GcfEngine) engine = g_steal_pointer (&stats->engine);
  gst_clear_structure (&stats->final);
  stats->final = final;
  stats->own_count = 0;
  g_mutex_unlock (&stats->lock);
}
