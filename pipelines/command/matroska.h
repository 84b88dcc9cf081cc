/* Ways around faults of matroskamux and webmmux. They leave other muxers alone, and do no harm in
 * versions that have mended them. */
#pragma once

#include <gst/gst.h>

/* Has @muxer write the mastering display of @caps, if they have one, as it is. */
void matroska_guard_hdr (GstElement *muxer, const GstCaps *caps);

/* Has @muxer write the text in @tags as it is. */
void matroska_guard_tags (GstElement *muxer, const GstTagList *tags);

/* Has a muxer wait for the next buffer on @pad, even if that is a subtitle. */
void matroska_keep_waiting (GstPad *pad);
