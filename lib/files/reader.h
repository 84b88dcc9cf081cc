/* What the readers of all formats share. */
#pragma once

#include <stdio.h>

#include "lib/error.h"
#include "lib/kernel/taps.h"

/* A regular file within the size limit, open at its first byte, and what its reader finds out. */
typedef struct {
  FILE *stream;
  guint64 size;
  gboolean over_time;     /* a third axis is time, not colour */
  gdouble white;          /* starts at 1; a reader of integers sets their largest value */
  gboolean premultiplied; /* its colours are weighted by its alpha already */
  gint orientation;       /* as in orientation.h, or 0; the caller applies it */
} GcfFile;

/* Returns an array that owns one GcfTaps a slice, or NULL with an error. Alpha, if any, is a last
 * plane. The caller adds the file's name to messages, and checks that the values are finite. */
typedef GPtrArray *GcfReader (GcfFile *file, GError **error);

GcfReader gcf_read_npy, gcf_read_png, gcf_read_jpeg, gcf_read_tiff, gcf_read_exr, gcf_read_fits;

/* Sizes as a file claims them. */
typedef struct {
  guint64 width, height, n_slices;
  gint n_planes; /* 1 or 3, and one more for alpha */
} GcfExtent;

/* Fails if @extent is empty or past a limit. */
gboolean gcf_extent_check (GcfExtent extent, GError **error);

/* The values in a checked @extent. */
static inline guint64
gcf_extent_count (GcfExtent extent)
{
  return extent.width * extent.height * extent.n_planes * extent.n_slices;
}

/* Slices of zeros. Returns NULL if gcf_extent_check() fails or memory runs out. */
GPtrArray *gcf_slices_new (GcfExtent extent, GError **error);

/* The next @file->size bytes, with a NUL after them; free with g_free(). NULL if they cannot be
 * read. */
gchar *gcf_file_read_all (GcfFile *file, GError **error);

/* Memory for a decoder to work in; free with g_free(). NULL if it runs out. */
gpointer gcf_scratch_new (guint64 size, GError **error);

/* Sets GCF_ERROR_FILE. Returns FALSE. */
gboolean gcf_refuse (GError **error, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* The same for a file that is not valid @format_name, for the reason its decoder gave. */
gboolean gcf_refuse_broken (GError **error, const gchar *format_name, const gchar *reason);
