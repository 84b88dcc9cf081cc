/* What cufftmatch takes and gives. Every result is a new reference. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* The caps of the other pad for @caps on the pad of @direction, when the output is a map of @scores
 * or else the picture. */
GstCaps *gst_cufft_match_caps_transform (GstCaps *caps, GstPadDirection direction, gboolean scores);

G_END_DECLS
