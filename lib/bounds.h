/* Input past these limits is refused with GCF_ERROR_LIMIT before anything large is allocated. */
#pragma once

#include <glib.h>

#define GCF_MAX_FRAME_SIDE 16384
#define GCF_MAX_KERNEL_SIDE 8192

/* Time slices of one 3-D kernel. */
#define GCF_MAX_KERNEL_SLICES 1024

/* Taps of one kernel over all its planes and slices: a colour kernel of the largest size. */
#define GCF_MAX_KERNEL_TAPS ((guint64) 3 * GCF_MAX_KERNEL_SIDE * GCF_MAX_KERNEL_SIDE)

#define GCF_MAX_KERNEL_FILE_BYTES ((guint64) 1 << 30)

/* Samples in one padded channel: the largest frame under the largest kernel. */
#define GCF_MAX_PADDED_SAMPLES ((guint64) 24576 * 24576)
