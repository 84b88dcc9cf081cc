/* What the engine asks of a back end. Only the engine calls these.
 *
 * Pointers to samples are in the back end's own memory unless they are called host. Calls come one
 * at a time, between begin() and end(), though from any thread. They take effect in order but may
 * return before they have, so a block may go back to its pool as soon as the last call that uses
 * it has returned. On failure they return FALSE or NULL with an error, leak nothing, and leave the
 * back end usable. */
#pragma once

#include "lib/device/route.h"
#include "lib/pixel/scores.h"
#include "lib/pixel/view.h"

G_BEGIN_DECLS

typedef struct GcfBackend GcfBackend;

/* Moving frames to and from a device with memory of its own. */
typedef struct {
  /* Starts copying a host frame. Returns the block that holds it, described by @device. Calls
   * @release on @data, perhaps later and on another thread, once @host has been read; also if it
   * fails. */
  GcfBlock *(*upload) (GcfBackend *backend, const GcfFormat *format, const GcfPlanes *host,
      GDestroyNotify release, gpointer data, GcfPlanes *device, GError **error);

  /* Takes back upload()'s block, to be reused after all work so far. Needs no begin(). */
  void (*retire) (GcfBackend *backend, GcfBlock *block);

  /* A block to render a frame into, described by @device. */
  GcfBlock *(*stage) (
      GcfBackend *backend, const GcfFormat *format, GcfPlanes *device, GError **error);

  /* Copies @staged out. If @host lies in @pinned it returns at once and gcf_block_wait() on that
   * waits for the pixels; if @pinned is NULL it waits itself. */
  gboolean (*download) (GcfBackend *backend, const GcfFormat *format, GcfBlock *staged,
      const GcfPlanes *device, const GcfPlanes *host, GcfBlock *pinned, GError **error);

  /* Page-locked host memory, or NULL once its budget is spent. Needs no begin(). */
  GcfBlock *(*alloc_pinned) (GcfBackend *backend, gsize size);

  /* Orders our later work after what a foreign @stream holds now. */
  gboolean (*follow) (GcfBackend *backend, gpointer stream, GError **error);

  /* Waits for all work so far. */
  gboolean (*finish) (GcfBackend *backend, GError **error);

  /* Calls @release on @data, on any thread, once all work so far is done. Needs no begin(). */
  void (*defer) (GcfBackend *backend, GDestroyNotify release, gpointer data);
} GcfBusFuncs;

typedef struct {
  gsize bytes;        /* of working memory held now */
  gsize pinned_bytes; /* of page-locked host memory held now */
  gsize capacity;     /* all the memory that the device or machine has */
  gint64 timed_ns;    /* spent on work that begin() was told to time */
} GcfUsage;

typedef enum {
  GCF_BACKEND_CPU,
  GCF_BACKEND_CUDA,
} GcfBackendKind;

typedef struct {
  GcfBackendKind kind;
  const gchar *name;
  const GcfBusFuncs *bus; /* NULL if the back end works in host memory, and at once */
  GcfFastLength fast_length;

  /* Finishes all work first. Blocks that are still out stay valid. */
  void (*free) (GcfBackend *backend);

  /* Needs no begin(), though it does not overlap other calls. */
  void (*get_usage) (GcfBackend *backend, GcfUsage *usage);

  /* @stage is a static name for profilers. end() follows only a begin() that succeeded. */
  gboolean (*begin) (GcfBackend *backend, const gchar *stage, gboolean timed, GError **error);
  void (*end) (GcfBackend *backend);

  /* Memory, aligned to 256 bytes. read() and write() have finished with @host when they return. */
  GcfBlock *(*alloc) (GcfBackend *backend, gsize size, GError **error);
  gboolean (*copy) (
      GcfBackend *backend, gpointer to, gconstpointer from, gsize size, GError **error);
  gboolean (*read) (
      GcfBackend *backend, gpointer host, gconstpointer from, gsize size, GError **error);
  gboolean (*write) (
      GcfBackend *backend, gpointer to, gconstpointer host, gsize size, GError **error);

  /* The stages, one channel at a time. Transforms may have any size, primes included. */

  /* Unpacks, pads and transforms @channel of pixels->source. */
  gboolean (*forward) (GcfBackend *backend, const GcfPixels *pixels, gint channel,
      const GcfTransform *transform, gfloat *spectrum, GError **error);

  /* The spectrum of single-plane @taps, laid out as forward()'s: the anchor goes to position 0 and
   * the rest wraps, adding up where it overlaps. An axis that is not transformed has one tap, and
   * all its rows or columns come out equal. */
  gboolean (*transform_taps) (GcfBackend *backend, const GcfTaps *taps,
      const GcfTransform *transform, gfloat *spectrum, GError **error);

  /* @sum = the sum of spectra[t] * kernels[t], over @n_bins bins. It may be spectra[0]. */
  gboolean (*multiply) (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
      const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error);

  /* The unscaled inverse, as rows of transform->width values. May destroy @spectrum. */
  gboolean (*inverse) (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum,
      gfloat *padded, GError **error);

  /* Applies the levels to all channels of @filtered and writes the whole of pixels->target. */
  gboolean (*pack) (
      GcfBackend *backend, const GcfPixels *pixels, const GcfFloats *filtered, GError **error);

  gboolean (*view) (GcfBackend *backend, const GcfView *view, GError **error);

  /* The fused paths. */

  /* Appends every GcfRoute that can filter @group, with its cost. With none, the frame is staged.
   * A route must stay right for any layout whose channels have these sizes. */
  void (*list_routes) (
      GcfBackend *backend, const GcfLayout *layout, const GcfGroup *group, GArray *routes);

  /* @taps in the form that @route reads. The result depends on nothing but those two and is only
   * read afterwards, so back ends with equal homes share it. */
  GcfBlock *(*prepare) (
      GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error);

  gboolean (*convolve) (GcfBackend *backend, const GcfJob *job, GError **error);

  /* Template matching, around a correlation by the calls above. */

  gboolean (*extract_luma) (
      GcfBackend *backend, const GcfLumaSource *source, const GcfLuma *luma, GError **error);
  gboolean (*score) (GcfBackend *backend, const GcfScoring *scoring, GError **error);
  gboolean (*find_peaks) (GcfBackend *backend, const GcfPeakSearch *search, GError **error);

  /* Draws on pixels->target. NULL without transfers: the engine draws in host memory itself. */
  gboolean (*outline) (GcfBackend *backend, const GcfPixels *pixels, GcfBox box, GError **error);
} GcfBackendFuncs;

/* The start of each back end's own structure. */
struct GcfBackend {
  const GcfBackendFuncs *funcs;
  gconstpointer home;  /* equal where back ends can use each other's prepared blocks */
  const gchar *device; /* for people: "NVIDIA H100 80GB HBM3", "AVX2, 8 threads" */
};

G_END_DECLS
