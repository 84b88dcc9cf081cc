/* The part of the CPU back end that is the same for every instruction set. */
#pragma once

#include "lib/cpu/fft-plan.h"
#include "lib/device/backend.h"
#include "lib/device/workers.h"

G_BEGIN_DECLS

typedef struct {
  GcfBackend backend;
  gchar *description;
  GcfPool *pool;
  GcfWorkers *workers;
  guint n_threads;
  GcfFftPlans *plans;
  gint64 timed_ns;    /* atomic */
  gint64 timed_since; /* microseconds; 0 while nothing is timed */
} GcfHost;

/* One table from each compilation of simd/. */
extern const GcfBackendFuncs gcf_cpu_funcs_baseline, gcf_cpu_funcs_avx2, gcf_cpu_funcs_avx512;

/* Returns NULL if the threads cannot start. */
GcfBackend *gcf_host_new (
    const GcfBackendFuncs *funcs, const gchar *isa_title, guint n_threads, GError **error);

/* Members of GcfBackendFuncs. */
void gcf_host_free (GcfBackend *backend);
void gcf_host_get_usage (GcfBackend *backend, GcfUsage *usage);
guint64 gcf_host_get_capacity (const GcfBackend *backend);
gboolean gcf_host_begin (GcfBackend *backend, const gchar *label, gboolean timed, GError **error);
void gcf_host_end (GcfBackend *backend);
GcfBlock *gcf_host_alloc (GcfBackend *backend, gsize size, GError **error);
gboolean gcf_host_copy (
    GcfBackend *backend, gpointer to, gconstpointer from, gsize size, GError **error);

static inline GcfHost *
gcf_host (GcfBackend *backend)
{
  return (GcfHost *) backend;
}

G_END_DECLS
