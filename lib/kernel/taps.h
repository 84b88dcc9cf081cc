/* A finite 2-D array of weights, and the arithmetic on it. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Applied as c(y,x) = sum of k(j,i) * in(y + anchor_y - j, x + anchor_x - i).
 * Reference-counted. Whoever makes one fills it in; once shared it is immutable. */
typedef struct {
  gint width, height;
  gint n_planes;           /* 1, or 3 for R, G and B */
  gint anchor_x, anchor_y; /* always inside the array */
  gdouble *values;         /* plane after plane, row after row */

  /* Where a file puts the kernel's middle, from the array's centre. Only recipes read it. */
  gdouble middle_shift_x, middle_shift_y;
} GcfTaps;

/* A size without values, anchored at size / 2. */
static inline GcfTaps
gcf_taps_of_size (gint width, gint height, gint n_planes)
{
  return (GcfTaps){ width, height, n_planes, width / 2, height / 2, NULL };
}

/* Fails if a side is past the limit in bounds.h. */
gboolean gcf_taps_check_size (guint64 width, guint64 height, GError **error);

/* Zeros, anchored at size / 2. Sizes are wide so that a file's claims can be passed unchecked.
 * Returns NULL for an empty array, past the limits in bounds.h, or when memory runs out. */
GcfTaps *gcf_taps_new (guint64 width, guint64 height, gint n_planes, GError **error);

/* The same for taps that the engine derives, such as the ramp or a composed chain. Their sides may
 * pass GCF_MAX_KERNEL_SIDE, as long as they could fit in a padded frame. */
GcfTaps *gcf_taps_new_wide (guint64 width, guint64 height, gint n_planes, GError **error);

GcfTaps *gcf_taps_ref (GcfTaps *taps);
void gcf_taps_unref (GcfTaps *taps);

static inline gdouble *
gcf_taps_row (const GcfTaps *taps, gint plane, gint row)
{
  return taps->values + ((gsize) plane * taps->height + row) * taps->width;
}

static inline gsize
gcf_taps_plane_size (const GcfTaps *taps)
{
  return (gsize) taps->width * taps->height;
}

/* One plane of @taps (the only one, if there is one) for a channel that is subsampled by
 * 2^@halvings_x and 2^@halvings_y. Each halving moves the tap at offset d to d / 2, split between
 * the two neighbours when d is odd, so a reach of r becomes (r + 1) / 2.
 * Returns a new reference, perhaps to @taps itself, or NULL when memory runs out or the work is
 * cancelled. */
GcfTaps *gcf_taps_for_channel (
    GcfTaps *taps, gint plane, gint halvings_x, gint halvings_y, GError **error);

/* The single-plane kernel that acts as @first and then @second; their reaches add.
 * Returns a new reference, or NULL as gcf_taps_new_wide() does or when cancelled. */
GcfTaps *gcf_taps_compose (const GcfTaps *first, const GcfTaps *second, GError **error);

/* Whether there are three planes, and they are not all equal or the look at them is cancelled. */
gboolean gcf_taps_have_colour (const GcfTaps *taps);

/* The sum of the first plane. */
gdouble gcf_taps_sum (const GcfTaps *taps);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfTaps, gcf_taps_unref)

G_END_DECLS
