/* The engine's errors. Every message names the cause and, where there is one, the remedy. */
#pragma once

#include <glib.h>

#define GCF_ERROR (gcf_error_quark ())

typedef enum {
  GCF_ERROR_SETTINGS,  /* values that make no sense, alone or together */
  GCF_ERROR_FILE,      /* a kernel file that is missing, broken or ambiguous */
  GCF_ERROR_LIMIT,     /* input past one of the limits in bounds.h */
  GCF_ERROR_FRAME,     /* a buffer that is not what its caps say */
  GCF_ERROR_MEMORY,    /* host or device memory ran out */
  GCF_ERROR_NO_DEVICE, /* no usable CUDA device */
  GCF_ERROR_DEVICE,    /* a CUDA or cuFFT call failed */
} GcfError;

GQuark gcf_error_quark (void);

/* Long work calls this every few milliseconds. It fails with G_IO_ERROR_CANCELLED once the
 * GCancellable that the calling thread has made current, if there is one, is cancelled. */
gboolean gcf_may_continue (GError **error);
