#include "lib/files/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/bounds.h"
#include "lib/files/text.h"

#ifndef HAVE_PNG
#define gcf_read_png NULL
#endif
#ifndef HAVE_JPEG
#define gcf_read_jpeg NULL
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

/* Bytes that tell a format. */
#define HEAD_SIZE 4096

typedef struct {
  const gchar *magic;
  gsize magic_length;
  GcfReader *read; /* NULL if it was not built */
  const gchar *name, *option, *package;
} Format;

static GPtrArray *
refuse_archive (GcfFile *file, GError **error)
{
  gcf_refuse (error,
      "It is an archive, such as .npz, .xlsx or .gz. Unpack it, or save the array as NPY or CSV.");
  return NULL;
}

static GPtrArray *
refuse_mat (GcfFile *file, GError **error)
{
  gcf_refuse (error, "It is a MATLAB MAT-file. Save the kernel as CSV, with writematrix().");
  return NULL;
}

static const Format formats[] = {
  { "\x93NUMPY", 6, gcf_read_npy, "NPY" },
  { "PK\x03\x04", 4, refuse_archive },
  { "\x1f\x8b", 2, refuse_archive },
  { "\x89PNG", 4, gcf_read_png, "PNG", "png", "libpng-dev and libexif-dev" },
  { "\xff\xd8\xff", 3, gcf_read_jpeg, "JPEG", "jpeg", "libjpeg-dev and libexif-dev" },
  { "II*\0", 4, gcf_read_tiff, "TIFF", "tiff", "libtiff-dev" },
  { "MM\0*", 4, gcf_read_tiff, "TIFF", "tiff", "libtiff-dev" },
  { "II+\0", 4, gcf_read_tiff, "BigTIFF", "tiff", "libtiff-dev" },
  { "MM\0+", 4, gcf_read_tiff, "BigTIFF", "tiff", "libtiff-dev" },
  { "v/1\x01", 4, gcf_read_exr, "OpenEXR", "openexr", "libopenexr-dev" },
  { "SIMPLE  =", 9, gcf_read_fits, "FITS", "fits", "libcfitsio-dev" },
  { "MATLAB 5.0 MAT", 14, refuse_mat },
  { "MATLAB 7.3 MAT", 14, refuse_mat },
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
open_file (const gchar *path, GcfFile *file, GError **error)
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
  if (fstat (fd, &status) != 0 || !(file->stream = fdopen (fd, "rb"))) {
    refuse_errno (error);
    close (fd);
    return FALSE;
  }
  file->size = status.st_size;
  return check_status (&status, error);
}

/* Fails for a format that has no reader here. A title can resemble a signature, so what could be
 * text is taken for text, but for the pictures that are written in it. */
static gboolean
check_not_foreign (const gchar *head, gsize length, GError **error)
{
  /* GIO leaks its first tables if it learns where they are only when asked for a description. */
  g_content_type_get_mime_dirs ();

  g_autofree gchar *type = g_content_type_guess (NULL, (const guchar *) head, length, NULL);
  const gchar *valid_end;

  g_utf8_validate_len (head, length, &valid_end);
  const gboolean binary = valid_end < head + MIN (length, HEAD_SIZE - 4);
  if (!g_str_has_prefix (type, "image/x-portable") && !g_str_has_prefix (type, "image/svg") &&
      (!binary || g_content_type_is_unknown (type) || g_content_type_is_a (type, "text/plain")))
    return TRUE;

  g_autofree gchar *description = g_content_type_get_description (type);
  return gcf_refuse (error,
      "Its format, %s (%s), is not one that is read. Save it as PNG, JPEG, TIFF, OpenEXR, FITS, "
      "NPY or text.",
      description, type);
}

static GPtrArray *
read_file (GcfFile *file, GError **error)
{
  gchar head[HEAD_SIZE];
  const gssize got = pread (fileno (file->stream), head, sizeof head, 0);
  const gsize length = MAX (got, 0);

  for (const Format *format = formats; format < formats + G_N_ELEMENTS (formats); format++) {
    if (length < format->magic_length || memcmp (head, format->magic, format->magic_length) != 0)
      continue;
    if (format->read)
      return format->read (file, error);
    gcf_refuse (error,
        "This build cannot read %s. Install %s and rebuild with -D%s=enabled, or save the kernel "
        "as NPY or text.",
        format->name, format->package, format->option);
    return NULL;
  }

  g_autofree gchar *text =
      check_not_foreign (head, length, error) ? gcf_file_read_all (file, error) : NULL;
  return text ? gcf_parse_text (text, file->size, FALSE, error) : NULL;
}

GPtrArray *
gcf_read_path (const gchar *path, GcfFile *file, GError **error)
{
  GPtrArray *slices = open_file (path, file, error) ? read_file (file, error) : NULL;

  if (file->stream)
    (void) fclose (g_steal_pointer (&file->stream));
  return slices;
}
