#include "lib/cpu/simd/pointwise.h"

#include "lib/cpu/host.h"
#include "lib/cpu/simd/stamps.h"
#include "lib/device/functions/defocus-tile-layers.h"
#include "lib/device/pointwise.h"

/* One thread takes a band's part of every rectangle, since they may overlap or share chroma. */
#define BAND_HEIGHT 16

#define MOST_BATCH_ITEMS 32
#define LEAST_BATCHES 64

#ifdef __clang__
#define IN_ANY_ORDER _Pragma ("clang loop vectorize(assume_safety)")
#else
#define IN_ANY_ORDER _Pragma ("GCC ivdep")
#endif

/* The compiler vectorises each function along the row. Working on a copy tells it that no store can
 * change the arguments. A function that wraps has its row's ends apart, so the rest need no test.
 */
#define DEFINE_LOOP(name, constant, Arguments) \
  static __attribute__ ((flatten)) void run_##name (const GcfPointwise *shared, GcfRect rect) \
  { \
    const GcfPointwise own = *shared; \
    const gboolean wraps = gcf_function_wraps (constant); \
    const gint first = wraps ? 1 : rect.x, \
               end = wraps ? own.rasters->width - 1 : rect.x + rect.width; \
\
    for (gint y = rect.y; y < rect.y + rect.height; y++) { \
      IN_ANY_ORDER \
      for (gint x = first; x < end; x++) \
        gcf_##name##_at (own.rasters, &own.arguments.name, x, y); \
      for (gint x = 0; wraps && x <= end; x += MAX (end, 1)) \
        gcf_##name##_at (own.rasters, &own.arguments.name, x, y); \
    } \
  }
#define LIST_LOOP(name, constant, Arguments) run_##name,

GCF_FUNCTIONS (DEFINE_LOOP)

static void
run_band (gconstpointer data, gint band, gpointer scratch)
{
  static void (*const loops[]) (const GcfPointwise *, GcfRect) = { GCF_FUNCTIONS (LIST_LOOP) };
  const GcfPointwise *pointwise = data;

  for (gint i = 0; i < pointwise->n_rects; i++) {
    const GcfRect rect = pointwise->rects[i];
    const gint top = MAX (rect.y, band * BAND_HEIGHT);
    const gint end = MIN (rect.y + rect.height, (band + 1) * BAND_HEIGHT);

    if (top < end)
      loops[pointwise->function](pointwise, (GcfRect){ rect.x, top, rect.width, end - top });
  }
}

static gint
count_batch_items (const GcfPointwise *pointwise)
{
  return CLAMP (pointwise->n_items / LEAST_BATCHES, 1, MOST_BATCH_ITEMS);
}

#define DEFINE_ITEMS(name, constant, Arguments) \
  static \
      __attribute__ ((flatten)) void run_##name (gconstpointer data, gint batch, gpointer unused) \
  { \
    const GcfPointwise *shared = data; \
    const Arguments own = shared->arguments.name; \
    const gint size = count_batch_items (shared); \
\
    for (gint i = batch * size; i < MIN ((batch + 1) * size, shared->n_items); i++) \
      gcf_##name##_item (&own, i); \
  }
#define LIST_ITEMS(name, constant, Arguments) [constant] = run_##name,

GCF_TEAM_FUNCTIONS (DEFINE_ITEMS)

/* These share out their own items, since each needs scratch memory of its own size. */
#define RUN_CPU_FUNCTION(name, constant, Arguments) \
  if (pointwise->function == (constant)) \
    return gcf_##name##_items ( \
        gcf_host (backend), &pointwise->arguments.name, pointwise->n_items, error);

gboolean
gcf_pointwise (GcfBackend *backend, const GcfPointwise *pointwise, GError **error)
{
  static const GcfWorkFunc batches[] = { GCF_TEAM_FUNCTIONS (LIST_ITEMS) };
  gint end = 0;

  GCF_CPU_FUNCTIONS (RUN_CPU_FUNCTION)
  if (pointwise->n_items > 0) {
    return gcf_workers_run (gcf_host (backend)->workers, batches[pointwise->function], pointwise,
        divide_up (pointwise->n_items, count_batch_items (pointwise)), 0, error);
  }
  for (gint i = 0; i < pointwise->n_rects; i++)
    end = MAX (end, pointwise->rects[i].y + pointwise->rects[i].height);
  return gcf_workers_run (
      gcf_host (backend)->workers, run_band, pointwise, divide_up (end, BAND_HEIGHT), 0, error);
}
