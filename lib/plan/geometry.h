/* Padding: how each channel of a frame sits in its transform. Plain values. */
#pragma once

#include "lib/device/transform.h"
#include "lib/pixel/layout.h"

typedef struct {
  GcfAxes axes;
  gboolean circular; /* padding=none */
  gint n_channels;
  GcfTransform channels[GCF_MAX_CHANNELS];
  gsize spectrum_bytes, padded_bytes;
} GcfGeometry;

/* Fills in every byte of @geometry. Fails past GCF_MAX_PADDED_SAMPLES. */
gboolean gcf_geometry_init (GcfGeometry *geometry, const GcfLayout *layout, GcfAxes axes,
    gboolean circular, const GcfReach *reach, GcfFastLength fast_length, GError **error);

gboolean gcf_geometry_equal (const GcfGeometry *a, const GcfGeometry *b);

/* Whether kernels of @reach give the right result in @geometry. */
gboolean gcf_geometry_covers (
    const GcfGeometry *geometry, const GcfLayout *layout, const GcfReach *reach);

/* How a frame divides into channels, and how those are padded. Reference-counted and immutable. */
typedef struct {
  GcfLayout layout;
  GcfGeometry geometry;
  gsize room; /* the least bytes of an image's block; its maker may raise it from 0 */
} GcfForm;

/* Returns NULL where gcf_geometry_init() fails. */
GcfForm *gcf_form_new (const GcfLayout *layout, GcfAxes axes, gboolean circular,
    const GcfReach *reach, GcfFastLength fast_length, GError **error);

/* The components of whole frames of @format as they are, with no room for a kernel's reach.
 * @fast_length may be NULL if they will not be transformed. Never fails. */
GcfForm *gcf_form_new_plain (const GcfFormat *format, GcfFastLength fast_length);

/* Planes of floats on a periodic grid. */
GcfForm *gcf_form_new_floats (gint width, gint height, gint n_planes, GError **error);

GcfForm *gcf_form_ref (GcfForm *form);
void gcf_form_unref (GcfForm *form);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfForm, gcf_form_unref)
