/* Where a cufftregion's rectangles come from: its `regions`, and the metas of this frame and of
 * those just before. The streaming thread's. */
#pragma once

#include "elements/memory/gstcufftpicture.h"
#include "elements/region/gstcufftdetections.h"

typedef struct GstCufftRegions GstCufftRegions;

GstCufftRegions *gst_cufft_regions_new (void);
void gst_cufft_regions_free (GstCufftRegions *regions);

/* @text is a GRefString or NULL, as are the @types below. Text that is malformed leaves the
 * rectangles as they were, and fails only the first time. */
gboolean gst_cufft_regions_set_fixed (GstCufftRegions *regions, gchar *text, GError **error);

/* Of the metas to take. */
void gst_cufft_regions_set_types (GstCufftRegions *regions, gchar *types);

/* Fails if one of the fixed rectangles misses frames of @format. */
gboolean gst_cufft_regions_check_fixed (
    const GstCufftRegions *regions, const GcfFormat *format, GError **error);

/* Takes in the detections of the next frame, which has @format, whether or not that will be
 * filtered. Fails if a meta cannot be read. */
gboolean gst_cufft_regions_see (GstCufftRegions *regions, GstBuffer *buffer,
    const GcfFormat *format, GstCufftHold hold, GError **error);

/* The GcfRect of that frame, from the corner of its @picture and with their margins: the fixed
 * ones, those that are held, and then its own. They belong to @regions, until the next call. */
const GArray *gst_cufft_regions_list (GstCufftRegions *regions, const GstCufftPicture *picture,
    gdouble fixed_margin, gdouble detected_margin);

/* Drops those of earlier frames. */
void gst_cufft_regions_forget (GstCufftRegions *regions);
