/* Ways around faults of GStreamer's demuxers and decoders. They do no harm in versions that have
 * mended them. */
#pragma once

#include "input.h"

/* Guards the demuxer that @decodebin will choose for @input, which @filesrc reads. */
void quirks_guard_demuxer (GstElement *filesrc, GstElement *decodebin, const Input *input);

/* Keeps the times of a video decoder's frames right. */
void quirks_guard_decoder (GstElement *decoder);

/* A new reference to a demuxer's @caps for @track, as they should have been. */
GstCaps *quirks_mend_caps (GstCaps *caps, Box track);
