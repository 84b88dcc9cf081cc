/* Finds the reader for a file. */

#include <glib/gstdio.h>

#include "pictures/pictures.h"

void
pictures_init (void)
{
  if (VIPS_INIT (SIGNATURE) != 0)
    g_error ("Cannot start libvips: %s", vips_error_buffer ());
  vips_cache_set_max (0);
}

/* By the file's contents. libvips's other loaders draw documents or run programs. */
static const gchar *
find_loader (const gchar *path)
{
  static const gchar *const loaders[] = { "jpegload", "pngload", "tiffload", "webpload", "gifload",
    "heifload" };

  pictures_init ();
  for (guint i = 0; i < G_N_ELEMENTS (loaders); i++) {
    if (vips_type_find ("VipsForeignLoad", loaders[i]) && vips_foreign_is_a (loaders[i], path))
      return loaders[i];
  }
  return NULL;
}

Source *
file_open (const gchar *path, const Request *request, GError **error)
{
  GStatBuf about;

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return fail_null (error, "'%s' is a folder. Name the files in it, with --into for many.", path);
  /* Opening a pipe could wait for ever. */
  if (g_stat (path, &about) != 0 || !S_ISREG (about.st_mode) || g_access (path, R_OK) != 0)
    return fail_null (error, "Cannot read '%s': there is no such readable file.", path);
  if (about.st_size == 0)
    return fail_null (error, "Cannot read '%s': it is empty.", path);
  /* These pass for TIFFs, of a small preview. */
  if (matches (path, ".*\\.(dng|cr2|nef|nrw|arw|pef|srw)"))
    return fail_null (error, "'%s' is a camera's raw file. Develop it first.", path);

  gint plays;
  g_autoptr (AVFrame) colours = png_read_colours (path, &plays);
  /* Only its name tells a stream of JPEGs from a photograph with previews after it. */
  gboolean is_video =
      plays >= 0 || file_type_of (path) & FILE_VIDEO || matches (path, ".*\\.mjpe?g");
  const gchar *loader = is_video ? NULL : find_loader (path);
  if (loader)
    return picture_open (path, loader, g_steal_pointer (&colours), request, error);

  /* FFmpeg takes an APNG for a still if its profile and tags pass 2 KB. */
  Request own = *request;
  own.demuxer = plays >= 0 ? "apng" : NULL;
  Source *video = video_open (path, &own, error);
  if (video && plays >= 0) {
    video->is_animation = TRUE;
    video->plays = plays;
  }
  return video;
}
