#include "lib/cpu/host.h"

#include "lib/bounds.h"
#include "lib/cpu/capacity.h"
#include "lib/error.h"

#include <stdlib.h>
#include <sys/mman.h>

#define BLOCK_ALIGNMENT 256
#define HUGE_PAGE_BYTES (2 << 20)

/* Of one thread with AVX2, like the routes' costs. Long rows suit it. */
#define WORKGROUPS_A_THREAD 8

static const GcfRates rates = {
  .launch = 1,
  .byte = 5e-5,
  .product = 5e-4,
  .scatter = 5e-5,
  .piece_width = GCF_MAX_FRAME_SIDE,
};

static gboolean
allocate_block (gpointer owner, GcfBlock *block, GError **error)
{
  const gboolean huge = block->size >= HUGE_PAGE_BYTES;

  if (posix_memalign (
          &block->data, huge ? HUGE_PAGE_BYTES : BLOCK_ALIGNMENT, MAX (block->size, 1)) == 0) {
#ifdef MADV_HUGEPAGE
    /* A transform strides over more small pages than the processor keeps track of. */
    if (huge)
      madvise (block->data, block->size, MADV_HUGEPAGE);
#endif
    return TRUE;
  }

  g_autofree gchar *size = g_format_size (block->size);
  g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
      "Out of memory for a working buffer of %s. Use a smaller frame or kernel.", size);
  return FALSE;
}

static void
free_block (gpointer owner, GcfBlock *block)
{
  free (block->data);
}

GcfBackend *
gcf_host_new (const GcfBackendFuncs *funcs, const gchar *isa_title, guint n_threads, GError **error)
{
  static const GcfPoolFuncs pool_funcs = { .allocate = allocate_block, .free = free_block };
  GcfPool *pool = gcf_pool_new (&pool_funcs, NULL, 0);
  GcfWorkers *workers = gcf_workers_new (n_threads, pool, error);

  if (!workers) {
    gcf_pool_close (pool);
    return NULL;
  }

  GcfHost *host = g_new0 (GcfHost, 1);
  host->description =
      g_strdup_printf ("%s, %u thread%s", isa_title, n_threads, n_threads == 1 ? "" : "s");
  host->backend =
      (GcfBackend){ .funcs = funcs, .home = funcs, .device = host->description, .rates = rates };
  host->backend.rates.n_workgroups = WORKGROUPS_A_THREAD * (gint) n_threads;
  host->pool = pool;
  host->workers = workers;
  host->n_threads = n_threads;
  host->plans = gcf_fft_plans_new ();
  return &host->backend;
}

void
gcf_host_free (GcfBackend *backend)
{
  GcfHost *host = gcf_host (backend);

  gcf_workers_free (host->workers);
  gcf_fft_plans_free (host->plans);
  gcf_pool_close (host->pool);
  g_free (host->description);
  g_free (host);
}

void
gcf_host_get_usage (GcfBackend *backend, GcfUsage *usage)
{
  *usage = (GcfUsage){
    .bytes = gcf_pool_get_bytes (gcf_host (backend)->pool),
    .timed_ns = __atomic_load_n (&gcf_host (backend)->timed_ns, __ATOMIC_RELAXED),
  };
}

guint64
gcf_host_get_capacity (const GcfBackend *backend)
{
  return gcf_memory_capacity ();
}

gboolean
gcf_host_begin (GcfBackend *backend, const gchar *label, gboolean timed, GError **error)
{
  gcf_host (backend)->timed_since = timed ? g_get_monotonic_time () : 0;
  return TRUE;
}

void
gcf_host_end (GcfBackend *backend)
{
  GcfHost *host = gcf_host (backend);

  if (host->timed_since != 0)
    __atomic_fetch_add (
        &host->timed_ns, 1000 * (g_get_monotonic_time () - host->timed_since), __ATOMIC_RELAXED);
  host->timed_since = 0;
}

GcfBlock *
gcf_host_alloc (GcfBackend *backend, gsize size, GError **error)
{
  return gcf_pool_take (gcf_host (backend)->pool, size, error);
}

gboolean
gcf_host_copy (GcfBackend *backend, gpointer to, gconstpointer from, gsize size, GError **error)
{
  memcpy (to, from, size);
  return TRUE;
}
