/* Shares the work of a job's function among the threads. Both fail as gcf_workers_run() does. */
#pragma once

#include "lib/cpu/host.h"

typedef void (*GcfRectLoop) (const GcfCall *call, GcfRect rect);
typedef void (*GcfItemLoop) (gconstpointer arguments, gint first, gint end);

gboolean gcf_host_run_rects (GcfHost *host, GcfRectLoop loop, const GcfCall *call, GError **error);
gboolean gcf_host_run_items (GcfHost *host, GcfItemLoop loop, const GcfCall *call, GError **error);
