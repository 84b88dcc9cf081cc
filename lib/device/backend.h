/* What the engine asks of a back end. Only the engine calls these.
 *
 * Pointers to samples are in the back end's own memory unless they are called host. Calls come one
 * at a time, between begin() and end(), though from any thread. They take effect in order but may
 * return before they have, so a block may go back to its pool as soon as the last call that uses
 * it has returned. On failure they return FALSE or NULL with an error, leak nothing, and leave the
 * back end usable. A long call may fail as gcf_may_continue() does. */
#pragma once

#include "lib/device/coarse.h"
#include "lib/device/function.h"
#include "lib/device/solve.h"
#include "lib/device/transform.h"
#include "lib/pixel/opacity.h"

G_BEGIN_DECLS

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
  GcfBlock *(*take_outgoing) (
      GcfBackend *backend, const GcfFormat *format, GcfPlanes *device, GError **error);

  /* Copies @outgoing out. If @host lies in @pinned it returns at once and gcf_block_wait() on that
   * waits for the pixels; if @pinned is NULL it waits itself. */
  gboolean (*download) (GcfBackend *backend, const GcfFormat *format, GcfBlock *outgoing,
      const GcfPlanes *device, const GcfPlanes *host, GcfBlock *pinned, GError **error);

  /* Page-locked host memory, or NULL once its budget is spent. Needs no begin(). */
  GcfBlock *(*alloc_pinned) (GcfBackend *backend, gsize size);

  /* Orders our later work after what a foreign @stream holds now. */
  gboolean (*follow) (GcfBackend *backend, gpointer stream, GError **error);

  /* The other way round: orders the later work of @stream after ours so far. */
  gboolean (*lead) (GcfBackend *backend, gpointer stream, GError **error);

  /* Waits for all work so far. */
  gboolean (*finish) (GcfBackend *backend, GError **error);

  /* Calls @release on @data, on any thread, once all work so far is done. Needs no begin(). */
  void (*defer) (GcfBackend *backend, GDestroyNotify release, gpointer data);
} GcfBusFuncs;

typedef struct {
  gsize bytes;        /* of working memory held now */
  gsize pinned_bytes; /* of page-locked host memory held now */
  gint64 timed_ns;    /* spent on work that begin() was told to time */
} GcfUsage;

/* What may still be writing a frame, apart from its upload. */
typedef struct {
  gpointer stream;   /* a CUDA stream, or NULL */
  gboolean our_work; /* the back end's calls so far */
} GcfWriter;

/* A frame in a weighted sum of frames. */
typedef struct {
  GcfPlanes planes;
  gfloat weight;
} GcfBlendTerm;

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

  /* These two need no begin(), and may overlap any call. The capacity is all the memory that this
   * process could get. */
  void (*get_usage) (GcfBackend *backend, GcfUsage *usage);
  guint64 (*get_capacity) (const GcfBackend *backend);

  /* @label is a static name for profilers. end() follows only a begin() that succeeded. A pair
   * may lie within another that is not timed. */
  gboolean (*begin) (GcfBackend *backend, const gchar *label, gboolean timed, GError **error);
  void (*end) (GcfBackend *backend);

  /* Memory, aligned to 256 bytes. read() and write() have finished with @host when they return.
   * So has copy() with @from, if that is ordinary host memory, and without waiting for the device.
   */
  GcfBlock *(*alloc) (GcfBackend *backend, gsize size, GError **error);
  gboolean (*copy) (
      GcfBackend *backend, gpointer to, gconstpointer from, gsize size, GError **error);
  gboolean (*read) (
      GcfBackend *backend, gpointer host, gconstpointer from, gsize size, GError **error);
  gboolean (*write) (
      GcfBackend *backend, gpointer to, gconstpointer host, gsize size, GError **error);

  /* The passes. */

  /* From pixels->source to a raster for each channel, and from those, with the levels applied, to
   * the whole of pixels->target. */
  gboolean (*unpack) (
      GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error);
  gboolean (*pack) (
      GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image, GError **error);

  /* The sum of @terms, each unpacked and times its weight. It goes to @image or, if that is NULL,
   * is packed, for which reads_pixels() must hold. */
  gboolean (*blend) (GcfBackend *backend, const GcfPixels *pixels, const GcfBlendTerm *terms,
      gint n_terms, const GcfImage *image, GError **error);

  gboolean (*convolve) (GcfBackend *backend, const GcfConvolution *convolution, GError **error);
  gboolean (*call) (
      GcfBackend *backend, const GcfFunction *function, const GcfCall *call, GError **error);
  /* Has the answer when it returns. It waits for @writer, but not for other work. */
  gboolean (*find_opacity) (GcfBackend *backend, const GcfOpacityScan *scan, GcfWriter writer,
      GcfOpacity *opacity, GError **error);

  /* Whole spectra, one channel at a time. Transforms may have any size, primes included. */

  /* Pads and transforms @channel of @image or, if that is NULL, of pixels->source, for which
   * reads_pixels() must hold. */
  gboolean (*forward) (GcfBackend *backend, const GcfPixels *pixels, const GcfImage *image,
      gint channel, const GcfTransform *transform, gfloat *spectrum, GError **error);

  /* @sum = the sum of spectra[t] * kernels[t], over @n_bins bins. It may be spectra[0]. */
  gboolean (*multiply) (GcfBackend *backend, gfloat *sum, const gfloat *const *spectra,
      const gfloat *const *kernels, gint n_terms, gsize n_bins, GError **error);

  /* The unscaled inverse, as rows of transform->width values. May destroy @spectrum. */
  gboolean (*inverse) (GcfBackend *backend, const GcfTransform *transform, gfloat *spectrum,
      gfloat *padded, GError **error);

  /* Optional: a shorter way to a solution than through those, for grids of some heights. */
  gboolean (*solves) (const GcfBackend *backend, gint height);
  gboolean (*solve) (GcfBackend *backend, const GcfSolution *solution, GError **error);

  /* Kernels made ready. A result depends on the arguments alone and is only read afterwards, so
   * back ends with equal homes share it, once gcf_block_wait() has returned. */

  /* Single-plane @taps in the form that @route reads. */
  GcfBlock *(*prepare) (
      GcfBackend *backend, const GcfRoute *route, const GcfTaps *taps, GError **error);

  /* Their spectrum, laid out as forward()'s: the anchor goes to position 0 and the rest wraps,
   * adding up where it overlaps. An axis that is not transformed has one tap, and all its rows or
   * columns come out equal. */
  GcfBlock *(*transform_taps) (
      GcfBackend *backend, const GcfTaps *taps, const GcfTransform *transform, GError **error);

  /* What the planner asks. Answers may not depend on what gcf_layout_forget_levels() forgets. */

  /* Appends every GcfRoute that can filter @group between @ends, with its cost. */
  void (*list_routes) (
      GcfBackend *backend, const GcfEnds *ends, const GcfGroup *group, GArray *routes);

  /* The microseconds that unpack() or pack() takes; and a whole frame on GCF_PATH_COARSE, whose
   * routes the planner finds itself. */
  gdouble (*price_conversion) (GcfBackend *backend, const GcfLayout *layout);
  gdouble (*price_grid) (GcfBackend *backend, const GcfLayout *layout, const GcfCoarseGrid *grid);

  /* Whether forward() is better off reading such pixels itself, and blend() writing them. */
  gboolean (*reads_pixels) (const GcfLayout *layout);
} GcfBackendFuncs;

/* What jobs price their strategies by. Times are in microseconds, as a route's cost is. */
typedef struct {
  gdouble launch;    /* of any pass */
  gdouble wait;      /* that is lost when the host needs a result */
  gdouble byte;      /* to or from memory */
  gdouble product;   /* a multiply-add in a workgroup's shared memory */
  gdouble scatter;   /* one into cached rows, at a place that the data choose; or INFINITY */
  gint piece_width;  /* the pixels of a row that one workgroup should take */
  gint n_workgroups; /* that a long pass needs, to keep all of the back end busy to its end */
} GcfRates;

/* The start of each back end's own structure. */
struct GcfBackend {
  const GcfBackendFuncs *funcs;
  gconstpointer home;  /* equal where back ends can use each other's prepared blocks */
  const gchar *device; /* for people: "NVIDIA H100 80GB HBM3", "AVX2, 8 threads" */
  GcfRates rates;
};

/* Calls @release on @data once the back end's work so far is done, which may be at once. */
static inline void
gcf_backend_defer (GcfBackend *backend, GDestroyNotify release, gpointer data)
{
  if (backend->funcs->bus)
    backend->funcs->bus->defer (backend, release, data);
  else
    release (data);
}

G_END_DECLS
