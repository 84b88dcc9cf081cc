/* The CPU's loops over a job's functions, for lib/graph/define.h. */
#pragma once

#include "lib/cpu/function.h"
#include "lib/cpu/simd/vector.h"
#include "lib/device/workgroup.h"

/* The compiler vectorises each function along the row. Working on copies tells it that no store can
 * change the arguments. A function that wraps has its row's ends apart, so the rest need no test.
 */
#define GCF_DEFINE_POINTWISE(name, Arguments, traits) \
  static __attribute__ ((flatten)) void run_##name (const GcfCall *shared, GcfRect rect) \
  { \
    const GcfCall own = *shared; \
    const Arguments arguments = *(const Arguments *) own.arguments; \
    const gboolean wraps = GCF_WRAPS & (traits); \
    const gint first = wraps ? 1 : rect.x, \
               end = wraps ? own.rasters->width - 1 : rect.x + rect.width; \
\
    for (gint y = rect.y; y < rect.y + rect.height; y++) { \
      GCF_IN_ANY_ORDER \
      for (gint x = first; x < end; x++) \
        gcf_##name##_at (own.rasters, &arguments, x, y); \
      for (gint x = 0; wraps && x <= end; x += MAX (end, 1)) \
        gcf_##name##_at (own.rasters, &arguments, x, y); \
    } \
  } \
  GCF_DEFINE_CODE (name, Arguments) \
  { \
    return gcf_host_run_rects (gcf_host (backend), run_##name, call, error); \
  }

#define GCF_DEFINE_WORKGROUP(name, Arguments, n_resident) \
  static __attribute__ ((flatten)) void run_##name (gconstpointer shared, gint first, gint end) \
  { \
    const Arguments arguments = *(const Arguments *) shared; \
\
    for (gint i = first; i < end; i++) \
      gcf_##name##_item (&arguments, i); \
  } \
  GCF_DEFINE_CODE (name, Arguments) \
  { \
    return gcf_host_run_items (gcf_host (backend), run_##name, call, error); \
  }
