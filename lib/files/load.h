/* Kernels and pictures from files, typed text and floats. docs/kernels.md describes what each
 * format may hold. All functions may be called from any thread, and stop once gcf_may_continue()
 * fails. An error names the file, the line where there is one, and the cause. */
#pragma once

#include "lib/kernel/taps.h"

typedef enum {
  GCF_LOAD_KERNEL,  /* one slice; alpha is the shape, or else weighs the colours */
  GCF_LOAD_SLICES,  /* the same for a 3-D kernel, whose third axis is time */
  GCF_LOAD_PICTURE, /* one slice, such as a template; its alpha is left to the caller */
  GCF_LOAD_MAP,     /* a picture whose values need not be finite */
} GcfLoadAs;

/* Owns all that it points to. */
typedef struct {
  GPtrArray *slices; /* a GcfTaps each, all of one size: upright, in one plane or three */
  GcfTaps *alpha; /* of a picture, from 0 to 1; NULL if there is none, or it is the same all over */
  gdouble white;  /* the largest value of the stored integer type; 1 for floats and text */
  gboolean is_silhouette; /* it has alpha, and one colour wherever that shows any */
} GcfLoaded;

/* The format is told by content, never by name. Each of these returns NULL if it fails. */
GcfLoaded *gcf_loaded_from_file (const gchar *path, GcfLoadAs as, GError **error);

/* From text such as "1 2 1; 2 4 2; 1 2 1", in which "|" separates slices. */
GcfLoaded *gcf_loaded_from_text (const gchar *text, GcfLoadAs as, GError **error);

/* From packed float32 at any alignment, with @n_channels a pixel: grey or RGB, then perhaps alpha.
 */
GcfLoaded *gcf_loaded_from_floats (
    gconstpointer floats, gint width, gint height, gint n_channels, GcfLoadAs as, GError **error);

void gcf_loaded_free (GcfLoaded *loaded);

/* The first slice, which belongs to @loaded. */
static inline GcfTaps *
gcf_loaded_get_taps (const GcfLoaded *loaded)
{
  return loaded->slices->pdata[0];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfLoaded, gcf_loaded_free)
