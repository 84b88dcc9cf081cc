#include "tests/robustness/faults.h"

#include "lib/cpu/backend.h"
#include "lib/cuda/backend.h"
#include "lib/error.h"

/* Failing less than this is like failing g_malloc(), which no GLib program survives. */
#define SMALLEST_HOST_FAULT 64

static GMutex lock;
static gint countdown = -1;
static Fault fired;
static gint outstanding;

void
faults_arm (gint n_passing)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  countdown = n_passing;
  fired = (Fault){ FAULT_NONE };
}

gboolean
faults_have_fired (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return fired.kind != FAULT_NONE;
}

Fault
faults_disarm (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  countdown = -1;
  return fired;
}

gint
faults_count_outstanding (void)
{
  return g_atomic_int_get (&outstanding);
}

static gboolean
is_due (FaultKind kind, const gchar *call)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (countdown < 0 || countdown-- > 0)
    return FALSE;
  fired = (Fault){ kind, call };
  return TRUE;
}

static gboolean
passes (const gchar *call, GError **error)
{
  if (!is_due (FAULT_BACKEND, call))
    return TRUE;
  g_set_error (error, GCF_ERROR, GCF_ERROR_DEVICE, FAULT_MESSAGE " in %s.", call);
  return FALSE;
}

/* A back end keeps its own structure, and only has its table swapped for this one. */
typedef struct {
  GcfBackendFuncs funcs;
  GcfBusFuncs bus;
  const GcfBackendFuncs *real;
} Table;

static const GcfBackendFuncs *
real (const GcfBackend *backend)
{
  return ((const Table *) backend->funcs)->real;
}

static void
faulty_free (GcfBackend *backend)
{
  g_autofree Table *table = (Table *) backend->funcs;

  backend->funcs = table->real;
  backend->funcs->free (backend);
  g_atomic_int_add (&outstanding, -1);
}

static gboolean
faulty_begin (GcfBackend *backend, const gchar *label, gboolean timed, GError **error)
{
  if (!passes ("begin", error) || !real (backend)->begin (backend, label, timed, error))
    return FALSE;
  g_atomic_int_inc (&outstanding);
  return TRUE;
}

static void
faulty_end (GcfBackend *backend)
{
  real (backend)->end (backend);
  g_atomic_int_add (&outstanding, -1);
}

static GcfBlock *
faulty_alloc (GcfBackend *backend, gsize size, GError **error)
{
  return passes ("alloc", error) ? real (backend)->alloc (backend, size, error) : NULL;
}

static gboolean
faulty_copy (GcfBackend *backend, gpointer to, gconstpointer from, gsize size, GError **error)
{
  return passes ("copy", error) && real (backend)->copy (backend, to, from, size, error);
}

static gboolean
faulty_read (GcfBackend *backend, gpointer host, gconstpointer from, gsize size, GError **error)
{
  return passes ("read", error) && real (backend)->read (backend, host, from, size, error);
}

static gboolean
faulty_write (GcfBackend *backend, gpointer to, gconstpointer host, gsize size, GError **error)
{
  return passes ("write", error) && real (backend)->write (backend, to, host, size, error);
}

static gboolean
faulty_forward (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, gint channel,
    const GcfTransform *transform, gfloat *spectrum, GError **error)
{
  return passes ("forward", error) &&
      real (backend)->forward (backend, pixels, image, channel, transform, spectrum, error);
}

static GcfBlock *
faulty_transform_taps (
    GcfBackend *backend, const GcfTaps *taps, const GcfTransform *transform, GError **error)
{
  return passes ("transform_taps", error)
      ? real (backend)->transform_taps (backend, taps, transform, error)
      : NULL;
}

static gboolean
faulty_multiply (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
    const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error)
{
  return passes ("multiply", error) &&
      real (backend)->multiply (backend, sum, spectra, kernels, n_terms, n_bins, error);
}

static gboolean
faulty_inverse (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum,
    gfloat *padded, GError **error)
{
  return passes ("inverse", error) &&
      real (backend)->inverse (backend, transform, spectrum, padded, error);
}

static gboolean
faulty_solve (GcfBackend *backend, const GcfSolution *solution, GError **error)
{
  return passes ("solve", error) && real (backend)->solve (backend, solution, error);
}

static gboolean
faulty_pack (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *filtered, GError **error)
{
  return passes ("pack", error) && real (backend)->pack (backend, pixels, filtered, error);
}

static gboolean
faulty_unpack (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error)
{
  return passes ("unpack", error) && real (backend)->unpack (backend, pixels, image, error);
}

static gboolean
faulty_blend (GcfBackend *backend, const GcfPixels *pixels, const GcfBlendTerm *terms, gint n_terms,
    const GcfImage *image, GError **error)
{
  return passes ("blend", error) &&
      real (backend)->blend (backend, pixels, terms, n_terms, image, error);
}

static gboolean
faulty_find_opacity (GcfBackend *backend, const GcfOpacityScan *scan, GcfWriter writer,
    GcfOpacity *opacity, GError **error)
{
  return passes ("find_opacity", error) &&
      real (backend)->find_opacity (backend, scan, writer, opacity, error);
}

static GcfBlock *
faulty_prepare (GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error)
{
  return passes ("prepare", error) ? real (backend)->prepare (backend, route, taps, error) : NULL;
}

static gboolean
faulty_convolve (GcfBackend *backend, const GcfConvolution *convolution, GError **error)
{
  return passes ("convolve", error) && real (backend)->convolve (backend, convolution, error);
}

static gboolean
faulty_call (GcfBackend *backend, const GcfFunction *function, const GcfCall *call, GError **error)
{
  return passes ("call", error) && real (backend)->call (backend, function, call, error);
}

static GcfBlock *
faulty_upload (GcfBackend *backend, const GcfFormat *format, const GcfPlanes *host,
    GDestroyNotify release, gpointer data, GcfPlanes *device, GError **error)
{
  if (passes ("upload", error))
    return real (backend)->bus->upload (backend, format, host, release, data, device, error);
  if (release)
    release (data);
  return NULL;
}

static GcfBlock *
faulty_take_outgoing (
    GcfBackend *backend, const GcfFormat *format, GcfPlanes *device, GError **error)
{
  return passes ("take_outgoing", error)
      ? real (backend)->bus->take_outgoing (backend, format, device, error)
      : NULL;
}

static gboolean
faulty_download (GcfBackend *backend, const GcfFormat *format, GcfBlock *outgoing,
    const GcfPlanes *device, const GcfPlanes *host, GcfBlock *pinned, GError **error)
{
  return passes ("download", error) &&
      real (backend)->bus->download (backend, format, outgoing, device, host, pinned, error);
}

static GcfBlock *
faulty_alloc_pinned (GcfBackend *backend, gsize size)
{
  return is_due (FAULT_HARMLESS, "alloc_pinned")
      ? NULL
      : real (backend)->bus->alloc_pinned (backend, size);
}

static gboolean
faulty_follow (GcfBackend *backend, gpointer stream, GError **error)
{
  return passes ("follow", error) && real (backend)->bus->follow (backend, stream, error);
}

static gboolean
faulty_finish (GcfBackend *backend, GError **error)
{
  return passes ("finish", error) && real (backend)->bus->finish (backend, error);
}

static GcfBackend *
make_faulty (GcfBackend *backend)
{
  if (!backend)
    return NULL;

  Table *table = g_new0 (Table, 1);
  table->real = backend->funcs;
  table->funcs = *backend->funcs;
  table->funcs.free = faulty_free;
  table->funcs.begin = faulty_begin;
  table->funcs.end = faulty_end;
  table->funcs.alloc = faulty_alloc;
  table->funcs.copy = faulty_copy;
  table->funcs.read = faulty_read;
  table->funcs.write = faulty_write;
  table->funcs.forward = faulty_forward;
  table->funcs.transform_taps = faulty_transform_taps;
  table->funcs.multiply = faulty_multiply;
  table->funcs.inverse = faulty_inverse;
  table->funcs.solve = faulty_solve;
  table->funcs.pack = faulty_pack;
  table->funcs.unpack = faulty_unpack;
  table->funcs.blend = faulty_blend;
  table->funcs.prepare = faulty_prepare;
  table->funcs.convolve = faulty_convolve;
  table->funcs.call = faulty_call;
  table->funcs.find_opacity = faulty_find_opacity;

  if (table->real->bus) {
    table->funcs.bus = &table->bus;
    table->bus = *table->real->bus;
    table->bus.upload = faulty_upload;
    table->bus.take_outgoing = faulty_take_outgoing;
    table->bus.download = faulty_download;
    table->bus.alloc_pinned = faulty_alloc_pinned;
    table->bus.follow = faulty_follow;
    table->bus.finish = faulty_finish;
  }
  backend->funcs = &table->funcs;
  g_atomic_int_inc (&outstanding);
  return backend;
}

/* The linker dictates these names; meson.build lists the same functions. */

#define DECLARE_WRAPPED(function) __typeof__ (function) __real_##function, __wrap_##function

DECLARE_WRAPPED (gcf_cpu_backend_new);
DECLARE_WRAPPED (gcf_cuda_backend_new);
DECLARE_WRAPPED (gcf_pool_take);
DECLARE_WRAPPED (gcf_block_ref);
DECLARE_WRAPPED (gcf_block_unref);
DECLARE_WRAPPED (g_try_malloc);
DECLARE_WRAPPED (g_try_malloc0);
DECLARE_WRAPPED (g_try_malloc_n);
DECLARE_WRAPPED (g_try_malloc0_n);

GcfBackend *
__wrap_gcf_cpu_backend_new (guint n_threads, GError **error)
{
  return passes ("new", error) ? make_faulty (__real_gcf_cpu_backend_new (n_threads, error)) : NULL;
}

GcfBackend *
__wrap_gcf_cuda_backend_new (const GcfCudaParams *params, GError **error)
{
  if (passes ("new", error))
    return make_faulty (__real_gcf_cuda_backend_new (params, error));
  if (params->release_owner)
    params->release_owner (params->owner);
  return NULL;
}

/* This reaches the allocations that a back end makes in the middle of a call. */
GcfBlock *
__wrap_gcf_pool_take (GcfPool *pool, gsize size, GError **error)
{
  if (is_due (FAULT_MEMORY, "pool")) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_MEMORY, "Out of memory.");
    return NULL;
  }

  GcfBlock *block = __real_gcf_pool_take (pool, size, error);
  g_atomic_int_add (&outstanding, block != NULL);
  return block;
}

GcfBlock *
__wrap_gcf_block_ref (GcfBlock *block)
{
  g_atomic_int_inc (&outstanding);
  return __real_gcf_block_ref (block);
}

void
__wrap_gcf_block_unref (GcfBlock *block)
{
  __real_gcf_block_unref (block);
  g_atomic_int_add (&outstanding, -1);
}

static gboolean
host_runs_out (gsize size)
{
  return size >= SMALLEST_HOST_FAULT && is_due (FAULT_MEMORY, "g_try_malloc");
}

gpointer
__wrap_g_try_malloc (gsize size)
{
  return host_runs_out (size) ? NULL : __real_g_try_malloc (size);
}

gpointer
__wrap_g_try_malloc0 (gsize size)
{
  return host_runs_out (size) ? NULL : __real_g_try_malloc0 (size);
}

gpointer
__wrap_g_try_malloc_n (gsize count, gsize size)
{
  return host_runs_out (count * size) ? NULL : __real_g_try_malloc_n (count, size);
}

gpointer
__wrap_g_try_malloc0_n (gsize count, gsize size)
{
  return host_runs_out (count * size) ? NULL : __real_g_try_malloc0_n (count, size);
}
