/* The base of the elements from frames to frames. To what GstCufftOutput has it adds the caps of
 * frames, and the pools for the input. A subclass is its properties and its job:
 *
 *   class_init:  gst_cufft_control_install (object_class, GST_CUFFT_FILTER_SETS | ..., NULL);
 *                GST_CUFFT_OUTPUT_CLASS (klass)->draw = draw;
 *   draw:        frame = gst_cufft_frame_import (work->engine, &work->picture, work->input, error);
 *                return frame && the_job (frame, work->choice->kernel, target, error);
 *
 * By default frames leave in the format that they came in, in either kind of memory. An element
 * that calls gst_base_transform_set_in_place() keeps the memory too, and has edit() in place of
 * draw(). */
#pragma once

#include "elements/base/gstcufftoutput.h"

#define GST_CUFFT_FILTER_SETS (GST_CUFFT_HAS_DEVICE | GST_CUFFT_HAS_STATS)

#define GST_TYPE_CUFFT_FILTER (gst_cufft_filter_get_type ())
G_DECLARE_DERIVABLE_TYPE (GstCufftFilter, gst_cufft_filter, GST, CUFFT_FILTER, GstCufftOutput)

struct _GstCufftFilterClass {
  GstCufftOutputClass parent_class;
};
