/* How far kernels read past the sample that they are making. Plain values. */
#pragma once

#include "lib/kernel/taps.h"

G_BEGIN_DECLS

/* Samples before the first one and after the last one of an axis. */
typedef struct {
  gint before, after;
} GcfSpan;

static inline GcfSpan
gcf_taps_reach_x (const GcfTaps *taps)
{
  const GcfSpan reach = { taps->width - 1 - taps->anchor_x, taps->anchor_x };

  return reach;
}

static inline GcfSpan
gcf_taps_reach_y (const GcfTaps *taps)
{
  const GcfSpan reach = { taps->height - 1 - taps->anchor_y, taps->anchor_y };

  return reach;
}

static inline gboolean
gcf_span_covers (GcfSpan span, GcfSpan needed)
{
  return span.before >= needed.before && span.after >= needed.after;
}

/* The reach of a chain of kernels, by a channel's halvings. Each is kept because halving rounds
 * kernel by kernel. Zeros are the reach of no kernel. */
typedef struct {
  GcfSpan x[2], y[3];
} GcfReach;

/* Extends @reach by one more kernel in the chain. */
void gcf_reach_add (GcfReach *reach, const GcfTaps *taps);

/* Extends @reach by all the kernels of @other. */
void gcf_reach_chain (GcfReach *reach, const GcfReach *other);

/* Extends @reach to serve @other too. */
void gcf_reach_merge (GcfReach *reach, const GcfReach *other);

gboolean gcf_reach_covers (const GcfReach *reach, const GcfReach *needed);

G_END_DECLS
