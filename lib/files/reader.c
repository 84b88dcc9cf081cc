#include "lib/files/reader.h"

#include <errno.h>

#include "lib/bounds.h"

/* Bytes between two looks at whether to go on. */
#define READ_SIZE ((guint64) 1 << 22)

gboolean
gcf_extent_check (GcfExtent extent, GError **error)
{
  if (extent.n_slices == 0 || extent.width == 0 || extent.height == 0)
    return gcf_refuse (error, "The kernel is empty. Give it at least one tap.");

  if (!gcf_taps_check_size (extent.width, extent.height, error))
    return FALSE;

  if (extent.n_slices > GCF_MAX_KERNEL_SLICES) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The kernel has %" G_GUINT64_FORMAT " slices, past the limit of %d. Use fewer.",
        extent.n_slices, GCF_MAX_KERNEL_SLICES);
    return FALSE;
  }

  extent.n_planes = extent.n_planes >= 3 ? 3 : 1; /* alpha is no tap */
  guint64 n_taps = gcf_extent_count (extent);
  if (n_taps > GCF_MAX_KERNEL_TAPS) {
    g_set_error (error, GCF_ERROR, GCF_ERROR_LIMIT,
        "The kernel has %" G_GUINT64_FORMAT " taps over all its slices, past the limit of "
        "%" G_GUINT64_FORMAT ". Use a smaller one.",
        n_taps, GCF_MAX_KERNEL_TAPS);
    return FALSE;
  }
  return TRUE;
}

GPtrArray *
gcf_slices_new (GcfExtent extent, GError **error)
{
  if (!gcf_extent_check (extent, error))
    return NULL;

  g_autoptr (GPtrArray) slices = g_ptr_array_new_with_free_func ((GDestroyNotify) gcf_taps_unref);
  while (slices->len < extent.n_slices) {
    GcfTaps *taps = gcf_taps_new (extent.width, extent.height, extent.n_planes, error);
    if (!taps)
      return NULL;
    g_ptr_array_add (slices, taps);
  }
  return g_steal_pointer (&slices);
}

gchar *
gcf_file_read_all (GcfFile *file, GError **error)
{
  g_autofree gchar *bytes = gcf_scratch_new (file->size + 1, error);
  if (!bytes)
    return NULL;

  for (guint64 done = 0; done < file->size; done += READ_SIZE) {
    if (!gcf_may_continue (error))
      return NULL;
    if (fread (bytes + done, MIN (READ_SIZE, file->size - done), 1, file->stream) != 1) {
      gcf_refuse (error, "It cannot be read: %s. Check the file and try again.",
          ferror (file->stream) ? g_strerror (errno) : "it is shorter than its stated size");
      return NULL;
    }
  }
  return g_steal_pointer (&bytes);
}

gpointer
gcf_scratch_new (guint64 size, GError **error)
{
  gpointer memory = size <= G_MAXSSIZE ? g_try_malloc0 (MAX (size, 1)) : NULL;

  if (!memory)
    g_set_error (error, GCF_ERROR, GCF_ERROR_MEMORY,
        "Out of memory for %" G_GUINT64_FORMAT " bytes. Use a smaller kernel.", size);
  return memory;
}

gboolean
gcf_refuse (GError **error, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *raw = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  /* Messages quote the file's own bytes, and end up on terminals. */
  g_autofree gchar *message = g_utf8_make_valid (raw, -1);
  for (gchar *at = message; *at; at++)
    if (g_ascii_iscntrl (*at))
      *at = '?';
  g_set_error_literal (error, GCF_ERROR, GCF_ERROR_FILE, message);
  return FALSE;
}

gboolean
gcf_refuse_broken (GError **error, const gchar *format_name, const gchar *reason)
{
  return gcf_refuse (error, "It cannot be read as %s: %s. Save it again.", format_name, reason);
}
