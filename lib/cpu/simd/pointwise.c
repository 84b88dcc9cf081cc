#include "lib/cpu/simd/pointwise.h"

#include "lib/cpu/host.h"

/* One thread takes a band's part of every rectangle, since they may overlap or share chroma. */
#define BAND_HEIGHT 16

#ifdef __clang__
#define IN_ANY_ORDER _Pragma ("clang loop vectorize(assume_safety)")
#else
#define IN_ANY_ORDER _Pragma ("GCC ivdep")
#endif

/* The compiler vectorises each function along the row. Working on a copy tells it that no store can
 * change the arguments. */
#define DEFINE_LOOP(name, constant, Arguments) \
  static __attribute__ ((flatten)) void run_##name (const GcfPointwise *shared, GcfRect rect) \
  { \
    const GcfPointwise own = *shared; \
\
    for (gint y = rect.y; y < rect.y + rect.height; y++) { \
      IN_ANY_ORDER \
      for (gint x = rect.x; x < rect.x + rect.width; x++) \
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

gboolean
gcf_pointwise (GcfBackend *backend, const GcfPointwise *pointwise, GError **error)
{
  gint end = 0;

  for (gint i = 0; i < pointwise->n_rects; i++)
    end = MAX (end, pointwise->rects[i].y + pointwise->rects[i].height);
  return gcf_workers_run (
      gcf_host (backend)->workers, run_band, pointwise, divide_up (end, BAND_HEIGHT), 0, error);
}
