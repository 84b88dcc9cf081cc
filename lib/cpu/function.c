#include "lib/cpu/function.h"

/* One thread takes a band's part of every rectangle, since they may overlap or share chroma. */
#define BAND_HEIGHT 16

#define MOST_BATCH_ITEMS 32
#define LEAST_BATCHES 64

typedef struct {
  const GcfCall *call;
  GcfRectLoop over_rect;
  GcfItemLoop over_items;
  gint batch_size;
} Work;

static void
run_band (gconstpointer data, gint band, gpointer scratch)
{
  const Work *work = data;
  const GcfRect rows = { 0, band * BAND_HEIGHT, G_MAXINT, BAND_HEIGHT };

  for (gint i = 0; i < work->call->n_rects; i++) {
    const GcfRect part = gcf_rect_intersect (work->call->rects[i], rows);

    if (part.height > 0)
      work->over_rect (work->call, part);
  }
}

gboolean
gcf_host_run_rects (GcfHost *host, GcfRectLoop loop, const GcfCall *call, GError **error)
{
  gint end = 0;

  for (gint i = 0; i < call->n_rects; i++)
    end = MAX (end, call->rects[i].y + call->rects[i].height);
  return gcf_workers_run (
      host->workers, run_band, &(Work){ call, loop }, divide_up (end, BAND_HEIGHT), 0, error);
}

static void
run_batch (gconstpointer data, gint batch, gpointer scratch)
{
  const Work *work = data;
  const gint first = batch * work->batch_size;

  work->over_items (
      work->call->arguments, first, MIN (first + work->batch_size, work->call->n_items));
}

gboolean
gcf_host_run_items (GcfHost *host, GcfItemLoop loop, const GcfCall *call, GError **error)
{
  const Work work = { call, NULL, loop,
    CLAMP (call->n_items / LEAST_BATCHES, 1, MOST_BATCH_ITEMS) };

  return gcf_workers_run (
      host->workers, run_batch, &work, divide_up (call->n_items, work.batch_size), 0, error);
}
