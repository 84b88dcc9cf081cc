#include "lib/files/load.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/bounds.h"
#include "lib/files/text.h"

#ifndef HAVE_PNG
#define gcf_read_png NULL
#endif
#ifndef HAVE_TIFF
#define gcf_read_tiff NULL
#endif
#ifndef HAVE_OPENEXR
#define gcf_read_exr NULL
#endif
#ifndef HAVE_FITS
#define gcf_read_fits NULL
#endif

#define MAX_MAGIC 16

typedef struct {
  const gchar *magic;
  gsize magic_length;
  GcfReader *read; /* NULL if it was not built */
  const gchar *name, *option, *package;
} Format;

static GPtrArray *
refuse_archive (const GcfSource *source, GError **error)
{
  gcf_refuse (error,
      "It is an archive, such as .npz, .xlsx or .gz. Unpack it, or save the kernel as NPY or CSV.");
  return NULL;
}

static const Format formats[] = {
  { "\x93NUMPY", 6, gcf_read_npy, "NPY" },
  { "PK\x03\x04", 4, refuse_archive },
  { "\x1f\x8b", 2, refuse_archive },
  { "\x89PNG", 4, gcf_read_png, "PNG", "png", "libpng-dev" },
  { "II*\0", 4, gcf_read_tiff, "TIFF", "tiff", "libtiff-dev" },
  { "MM\0*", 4, gcf_read_tiff, "TIFF", "tiff", "libtiff-dev" },
  { "II+\0", 4, gcf_read_tiff, "BigTIFF", "tiff", "libtiff-dev" },
  { "MM\0+", 4, gcf_read_tiff, "BigTIFF", "tiff", "libtiff-dev" },
  { "v/1\x01", 4, gcf_read_exr, "OpenEXR", "openexr", "libopenexr-dev" },
  { "SIMPLE  =", 9, gcf_read_fits, "FITS", "fits", "libcfitsio-dev" },
  { "", 0, gcf_read_text, "text" },
};

static gboolean
refuse_errno (GError **error)
{
  return gcf_refuse (
      error, "It cannot be opened: %s. Check its name and permissions.", g_strerror (errno));
}

static gboolean
check_status (const struct stat *status, GError **error)
{
  if (!S_ISREG (status->st_mode))
    return gcf_refuse (error, "It is %s. Name a regular file.",
        S_ISDIR (status->st_mode) ? "a directory" : "a pipe, socket or device");

  if ((guint64) status->st_size > GCF_MAX_KERNEL_FILE_BYTES) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "It has %" G_GUINT64_FORMAT " bytes, past the limit of %" G_GUINT64_FORMAT
        ". Use a smaller kernel or a more compact format.",
        (guint64) status->st_size, GCF_MAX_KERNEL_FILE_BYTES);
    return FALSE;
  }
  return TRUE;
}

static gboolean
open_source (const gchar *path, GcfSource *source, GError **error)
{
  struct stat status;

  /* Look first, since opening a device can disturb it. */
  if (stat (path, &status) != 0)
    return refuse_errno (error);
  if (!check_status (&status, error))
    return FALSE;

  /* The name may lead elsewhere by now, so do not wait on it, and look again. */
  gint fd = open (path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (fd < 0)
    return refuse_errno (error);
  if (fstat (fd, &status) != 0 || !(source->stream = fdopen (fd, "rb"))) {
    refuse_errno (error);
    close (fd);
    return FALSE;
  }
  source->size = status.st_size;
  return check_status (&status, error);
}

static GPtrArray *
read_source (const GcfSource *source, GError **error)
{
  gchar head[MAX_MAGIC];
  gssize length = MAX (0, pread (fileno (source->stream), head, sizeof head, 0));
  const Format *format = formats;

  while ((gsize) length < format->magic_length ||
      memcmp (head, format->magic, format->magic_length) != 0)
    format++;
  if (format->read)
    return format->read (source, error);

  gcf_refuse (error,
      "This build cannot read %s. Install %s and rebuild with -D%s=enabled, or save the kernel "
      "as NPY or text.",
      format->name, format->package, format->option);
  return NULL;
}

static gboolean
check_finite (const GPtrArray *slices, GError **error)
{
  for (guint slice = 0; slice < slices->len; slice++) {
    const GcfTaps *taps = slices->pdata[slice];
    gsize n_values = (gsize) taps->width * taps->height * taps->n_planes;

    for (gsize i = 0; i < n_values; i++) {
      if (isfinite (taps->values[i]))
        continue;

      g_autofree gchar *where =
          slices->len > 1 ? g_strdup_printf (" of slice %u", slice) : g_strdup ("");
      return gcf_refuse (error,
          "The value at x=%d, y=%d%s is undefined or infinite. Replace it with a finite number.",
          (gint) (i % taps->width), (gint) (i / taps->width % taps->height), where);
    }
  }
  return TRUE;
}

static void
merge_equal_planes (GPtrArray *slices)
{
  for (guint i = 0; i < slices->len; i++)
    if (gcf_taps_have_colour (slices->pdata[i]))
      return;

  for (guint i = 0; i < slices->len; i++) {
    GcfTaps *taps = slices->pdata[i];
    gdouble *shrunk = g_try_renew (gdouble, taps->values, (gsize) taps->width * taps->height);

    taps->n_planes = 1;
    if (shrunk)
      taps->values = shrunk;
  }
}

static gboolean
check_slice_count (const GPtrArray *slices, gboolean over_time, GError **error)
{
  return over_time || slices->len == 1 ||
      gcf_refuse (error,
          "It holds %u slices or pages. Give one, or use cuffttemporal for a 3-D kernel.",
          slices->len);
}

static GPtrArray *
load_file (const gchar *path, gboolean over_time, GError **error)
{
  GcfSource source = { .over_time = over_time };
  g_autoptr (GPtrArray) slices =
      open_source (path, &source, error) ? read_source (&source, error) : NULL;

  if (source.stream)
    (void) fclose (source.stream);
  if (!slices || !check_slice_count (slices, over_time, error) || !check_finite (slices, error)) {
    g_autofree gchar *name = g_filename_display_name (path);
    g_prefix_error (error, "Kernel file \"%s\": ", name);
    return NULL;
  }
  merge_equal_planes (slices);
  return g_steal_pointer (&slices);
}

static GPtrArray *
load_text (const gchar *text, gboolean over_time, GError **error)
{
  g_autoptr (GPtrArray) slices = gcf_parse_text (text, strlen (text), TRUE, error);

  if (!slices || !check_slice_count (slices, over_time, error)) {
    g_prefix_error (error, "Kernel text: ");
    return NULL;
  }
  return g_steal_pointer (&slices);
}

GcfTaps *
gcf_load_file (const gchar *path, GError **error)
{
  g_autoptr (GPtrArray) slices = load_file (path, FALSE, error);

  return slices ? gcf_taps_ref (slices->pdata[0]) : NULL;
}

GcfTaps *
gcf_load_text (const gchar *text, GError **error)
{
  g_autoptr (GPtrArray) slices = load_text (text, FALSE, error);

  return slices ? gcf_taps_ref (slices->pdata[0]) : NULL;
}

GPtrArray *
gcf_load_file_slices (const gchar *path, GError **error)
{
  return load_file (path, TRUE, error);
}

GPtrArray *
gcf_load_text_slices (const gchar *text, GError **error)
{
  return load_text (text, TRUE, error);
}
