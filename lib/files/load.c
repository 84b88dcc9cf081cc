/* Whatever their source, values enter here, and are checked and settled alike. */
#include "lib/files/load.h"

#include <gio/gio.h>
#include <math.h>
#include <string.h>

#include "lib/files/formats.h"
#include "lib/files/orientation.h"
#include "lib/files/planes.h"
#include "lib/files/samples.h"
#include "lib/files/text.h"

/* Readers that cannot fail on the spot just stop, and ask again later. So they get a cancellable
 * of their own, which stays cancelled even if the thread's is reset meanwhile. */
typedef struct {
  GCancellable *outer, *own;
  gulong handler;
} Latch;

static void
on_cancelled (GCancellable *outer, gpointer own)
{
  g_cancellable_cancel (own);
}

static Latch
latch_enter (void)
{
  Latch latch = { g_cancellable_get_current (), g_cancellable_new () };

  if (latch.outer)
    latch.handler = g_cancellable_connect (latch.outer, G_CALLBACK (on_cancelled), latch.own, NULL);
  g_cancellable_push_current (latch.own);
  return latch;
}

static void
latch_leave (Latch *latch)
{
  g_cancellable_pop_current (latch->own);
  g_cancellable_disconnect (latch->outer, latch->handler);
  g_object_unref (latch->own);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Latch, latch_leave)

void
gcf_loaded_free (GcfLoaded *loaded)
{
  g_clear_pointer (&loaded->slices, g_ptr_array_unref);
  g_clear_pointer (&loaded->alpha, gcf_taps_unref);
  g_free (loaded);
}

static gboolean
check_finite (const GcfTaps *taps, gint slice, GError **error)
{
  for (gint i = 0; i < taps->n_planes * taps->height; i++) {
    const gdouble *row = gcf_taps_row (taps, 0, i);

    if (!gcf_may_continue (error))
      return FALSE;
    for (gint x = 0; x < taps->width; x++) {
      if (isfinite (row[x]))
        continue;

      g_autofree gchar *where =
          slice >= 0 ? g_strdup_printf (" of slice %d", slice) : g_strdup ("");
      return gcf_refuse (error,
          "The value at x=%d, y=%d%s is undefined or infinite. Replace all that are not finite "
          "with numbers.",
          x, i % taps->height, where);
    }
  }
  return TRUE;
}

static gboolean
check_slices (const GPtrArray *slices, GcfLoadAs as, GError **error)
{
  if (as != GCF_LOAD_SLICES && slices->len > 1)
    return gcf_refuse (error,
        "It holds %u slices or pages. Give one, such as a bead's sharpest. Only cuffttemporal "
        "takes several, as a kernel in time.",
        slices->len);
  for (gint s = 0; as != GCF_LOAD_MAP && s < (gint) slices->len; s++)
    if (!check_finite (slices->pdata[s], slices->len > 1 ? s : -1, error))
      return FALSE;
  return TRUE;
}

/* Takes @slices, which are NULL if @error is set. Every message starts with @origin. */
static GcfLoaded *
finish (GPtrArray *slices, const GcfFile *file, GcfLoadAs as, const gchar *origin, GError **error)
{
  g_autoptr (GcfLoaded) loaded = g_new (GcfLoaded, 1);

  *loaded = (GcfLoaded){ slices, .white = file ? file->white : 1 };
  if (!slices || (file && !gcf_slices_orient (slices, file->orientation, error)) ||
      !check_slices (slices, as, error) ||
      !gcf_planes_settle (loaded, as, file && file->premultiplied, error)) {
    /* A reader that was stopped may take what it had so far for a broken file. */
    if (!gcf_may_continue (NULL)) {
      g_clear_error (error);
      gcf_may_continue (error);
    }
    g_prefix_error (error, "%s", origin);
    return NULL;
  }
  return g_steal_pointer (&loaded);
}

GcfLoaded *
gcf_loaded_from_file (const gchar *path, GcfLoadAs as, GError **error)
{
  G_GNUC_UNUSED g_auto (Latch) latch = latch_enter ();
  g_autofree gchar *name = g_filename_display_name (path);
  g_autofree gchar *origin =
      g_strdup_printf ("%s \"%s\": ", as >= GCF_LOAD_PICTURE ? "File" : "Kernel file", name);
  GcfFile file = { .over_time = as == GCF_LOAD_SLICES, .white = 1 };

  return finish (gcf_read_path (path, &file, error), &file, as, origin, error);
}

GcfLoaded *
gcf_loaded_from_text (const gchar *text, GcfLoadAs as, GError **error)
{
  G_GNUC_UNUSED g_auto (Latch) latch = latch_enter ();
  g_autofree gchar *copy = g_strdup (text);

  return finish (
      gcf_parse_text (copy, strlen (copy), TRUE, error), NULL, as, "Kernel text: ", error);
}

GcfLoaded *
gcf_loaded_from_floats (
    gconstpointer floats, gint width, gint height, gint n_channels, GcfLoadAs as, GError **error)
{
  const GcfStoredType type = { GCF_STORED_FLOAT, sizeof (gfloat), G_BYTE_ORDER == G_BIG_ENDIAN };
  GPtrArray *slices = gcf_slices_new ((GcfExtent){ width, height, 1, n_channels }, error);

  if (slices && !gcf_samples_convert_pixels (type, floats, slices->pdata[0], error))
    g_clear_pointer (&slices, g_ptr_array_unref);
  return finish (slices, NULL, as, "Sample: ", error);
}
