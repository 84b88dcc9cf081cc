/* A frame's spectrum, or its padded inverse, at some point of a chain.
 *
 * A signal records how it was made, back to the frame. With fusion that is all it holds until a job
 * needs its values; without, they are computed as it is made. Either way a job can compute them
 * again in another form, so results never depend on the layout and padding that were first chosen.
 *
 * Signals are reference-counted and immutable. Functions that return one give a new reference, or
 * NULL with an error. */
#pragma once

#include "lib/graph/job.h"

typedef struct GcfSignal GcfSignal;

typedef struct {
  GcfUnpacking unpacking; /* if it fills, blurs premultiply frames that are not opaque */
  GcfAxes axes;
  gboolean circular; /* transform at the exact size */
  gboolean fuse;     /* put off the work until the result is wanted */
  GcfReach reach;    /* of the kernels that are expected to follow */
} GcfForwardParams;

GcfSignal *gcf_signal_forward (GcfFrame *frame, const GcfForwardParams *params, GError **error);

/* These two take over @spectrum, also when they fail, and work in its memory if it has no other
 * holder. */
GcfSignal *gcf_signal_modulate (GcfSignal *spectrum, GcfKernel *kernel, GError **error);
GcfSignal *gcf_signal_inverse (GcfSignal *spectrum, GError **error);

/* The sum of spectra[i] * kernels[i], standing for the frame of spectra[@centre]. All are of one
 * engine and format, and the kernels of one size. The settings of that frame hold for
 * all of them. */
GcfSignal *gcf_signal_sum (GcfSignal *const *spectra, GcfKernel *const *kernels, guint n_terms,
    guint centre, GError **error);

/* A signal like @original that has the values at @host, in gcf_signal_read()'s layout. It cannot be
 * made again, so it keeps its padding whatever follows. */
GcfSignal *gcf_signal_new_edited (GcfSignal *original, gconstpointer host, GError **error);

/* The same steps, taken on view number @index of its stereo frames. It belongs to @signal, which
 * gcf_signal_separates_views(). */
GcfSignal *gcf_signal_get_view (GcfSignal *signal, gint index, GError **error);

/* Whether it would mix the views of a stereo frame, and can be made again for each. */
gboolean gcf_signal_separates_views (const GcfSignal *signal);

GcfSignal *gcf_signal_ref (GcfSignal *signal);
void gcf_signal_unref (GcfSignal *signal);

/* The results belong to @signal. */
GcfEngine *gcf_signal_get_engine (const GcfSignal *signal);
GcfFrame *gcf_signal_get_frame (const GcfSignal *signal);
GcfForm *gcf_signal_get_form (const GcfSignal *signal);
const GcfLayout *gcf_signal_get_layout (const GcfSignal *signal);
const GcfGeometry *gcf_signal_get_geometry (const GcfSignal *signal);

gboolean gcf_signal_is_padded (const GcfSignal *signal);

/* The bytes that gcf_signal_read() writes. */
gsize gcf_signal_get_size (const GcfSignal *signal);

/* Fails if @taps spread along an axis that is not among @axes. */
gboolean gcf_axes_allow (GcfAxes axes, const GcfTaps *taps, GError **error);

/* Adds to @job, which is of its engine, the passes that give @signal its values, unless it has
 * them. The result belongs to @signal. */
GcfOperand *gcf_signal_compute (GcfSignal *signal, GcfJob *job);

/* The same for an image of which only the frame's own part is wanted. Unless the values are there,
 * or need whole spectra, it goes straight from the frames by the cheapest route. */
GcfOperand *gcf_signal_filter (GcfSignal *padded, GcfJob *job);

/* Copies the values to @host as the signal's geometry lays them out. */
gboolean gcf_signal_read (GcfSignal *signal, gpointer host, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfSignal, gcf_signal_unref)
