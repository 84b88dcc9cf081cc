/* How cufftmatch tells of what it found. docs/matching.md lists the fields. */
#pragma once

#include "lib/jobs/match/match.h"

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

/* For each GcfMatch of @matches, adds a region of interest to the writable @buffer and posts a
 * message from @element. Their places move from @picture to its frame. Call it from the streaming
 * thread, with no lock held. */
void gst_cufft_report_matches (GstBaseTransform *element, GstBuffer *buffer, const GArray *matches,
    const GstVideoRectangle *picture);
