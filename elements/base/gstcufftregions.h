/* Where a cufftregion's rectangles come from: its `regions`, and the metas of this frame and of
 * those just before. The streaming thread's. */
#pragma once

#include "elements/memory/gstcufftpicture.h"

G_BEGIN_DECLS

typedef struct GstCufftRegions GstCufftRegions;

GstCufftRegions *gst_cufft_regions_new (void);
void gst_cufft_regions_free (GstCufftRegions *regions);

/* @text is a GRefString or NULL, as are the @types below. Text that is malformed leaves the
 * rectangles as they were, and fails only the first time. */
gboolean gst_cufft_regions_set_fixed (GstCufftRegions *regions, gchar *text, GError **error);

/* Of the metas to take. */
void gst_cufft_regions_set_types (GstCufftRegions *regions, gchar *types);

/* The GcfRect of the next frame, from the corner of its @picture: the fixed ones, those of the last
 * @hold_frames frames, and then its own. They belong to @regions, until the next call. Returns
 * NULL if a meta cannot be read. */
const GArray *gst_cufft_regions_collect (GstCufftRegions *regions, GstBuffer *buffer,
    const GstCufftPicture *picture, guint hold_frames, GError **error);

/* Drops those of earlier frames. */
void gst_cufft_regions_forget (GstCufftRegions *regions);

G_END_DECLS
