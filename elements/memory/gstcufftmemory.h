/* The GstMemory in which spectra and padded frames travel. It holds an engine's signal, which stays
 * on the device, or is not computed at all, until someone maps it. docs/embedding.md has the
 * layout. */
#pragma once

#include "lib/graph/signal.h"

#include <gst/gst.h>

/* Takes over @signal. */
GstMemory *gst_cufft_memory_new (GcfSignal *signal);

/* A new reference to @buffer's signal, with whatever an application has written to it. Returns NULL
 * unless the buffer is all of one such memory, and is @padded or a spectrum as stated. */
GcfSignal *gst_cufft_buffer_get_signal (GstBuffer *buffer, gboolean padded, GError **error);
