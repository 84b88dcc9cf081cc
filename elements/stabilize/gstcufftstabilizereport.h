/* How cufftstabilize tells others what it did to a frame. */
#pragma once

#include "elements/memory/gstcufftpicture.h"
#include "lib/jobs/stabilize/stabilize.h"

#include <gst/base/gstbasetransform.h>

/* Posts the message for @buffer. */
void gst_cufft_report_motion (
    GstBaseTransform *element, GstBuffer *buffer, const GcfSteadyFrame *steady, gdouble aspect);

/* Moves the regions and detections of the writable @output, which are still those of the input's
 * @picture. Fails as gst_cufft_analytics_move() does. */
gboolean gst_cufft_move_metas (GstBuffer *output, const GcfSteadyFrame *steady,
    const GstCufftPicture *picture, GError **error);
