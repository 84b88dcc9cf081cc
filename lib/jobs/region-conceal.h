/* Replaces regions by the means of a grid of tiles, before they are filtered. */
#pragma once

#include "lib/graph/table.h"
#include "lib/jobs/atlas-gather.h"
#include "lib/jobs/region-cover.h"

G_BEGIN_DECLS

/* In a table; GcfConcealArguments describes them. */
typedef struct {
  GcfList blocks, tiles, coats, layers;
} GcfConcealment;

/* Adds to @table the lists that conceal the boxes of @regions, in frames of @layout, by @n times @n
 * tiles each. It works in @cover. Fails past GCF_MAX_CONCEALING_TILES. */
gboolean gcf_concealment_plan (GcfConcealment *concealment, GcfTable *table, GcfCover *cover,
    const GcfLayout *layout, const GcfRegions *regions, gint n, GError **error);

/* The spare bytes of the table that it needs. */
gsize gcf_concealment_spare_bytes (const GcfConcealment *concealment);

/* Conceals @picture in place. */
void gcf_job_conceal (
    GcfJob *job, const GcfConcealment *concealment, const GcfTable *table, const GcfFrame *picture);

G_END_DECLS
