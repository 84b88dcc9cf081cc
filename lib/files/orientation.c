#include "lib/files/orientation.h"

#ifdef HAVE_EXIF
#include <libexif/exif-data.h>
#endif

#include "lib/error.h"

/* What takes a position as it is shown to that in the stored picture, in this order. */
typedef struct {
  gboolean transpose, mirror_x, mirror_y;
} Turn;

static GcfTaps *
new_turned (const GcfTaps *stored, Turn turn, GError **error)
{
  g_autoptr (GcfTaps) shown = gcf_taps_new (turn.transpose ? stored->height : stored->width,
      turn.transpose ? stored->width : stored->height, stored->n_planes, error);

  for (gint i = 0; shown && i < shown->n_planes * shown->height; i++) {
    const gint plane = i / shown->height, y = i % shown->height;

    if (!gcf_may_continue (error))
      return NULL;
    for (gint x = 0; x < shown->width; x++) {
      const gint column = turn.transpose ? y : x, row = turn.transpose ? x : y;
      const gdouble *from =
          gcf_taps_row (stored, plane, turn.mirror_y ? stored->height - 1 - row : row);

      gcf_taps_row (shown, plane, y)[x] = from[turn.mirror_x ? stored->width - 1 - column : column];
    }
  }
  return g_steal_pointer (&shown);
}

gboolean
gcf_slices_orient (GPtrArray *slices, gint orientation, GError **error)
{
  static const Turn turns[] = {
    [2] = { FALSE, TRUE, FALSE },
    [3] = { FALSE, TRUE, TRUE },
    [4] = { FALSE, FALSE, TRUE },
    [5] = { TRUE, FALSE, FALSE },
    [6] = { TRUE, FALSE, TRUE },
    [7] = { TRUE, TRUE, TRUE },
    [8] = { TRUE, TRUE, FALSE },
  };

  if (orientation <= GCF_ORIENTATION_TOP_LEFT || orientation >= (gint) G_N_ELEMENTS (turns))
    return TRUE;
  for (guint i = 0; i < slices->len; i++) {
    GcfTaps *shown = new_turned (slices->pdata[i], turns[orientation], error);

    if (!shown)
      return FALSE;
    gcf_taps_unref (slices->pdata[i]);
    slices->pdata[i] = shown;
  }
  return TRUE;
}

#ifdef HAVE_EXIF
gint
gcf_exif_find_orientation (const guint8 *tiff, gsize size)
{
  static const guint8 signature[] = "Exif\0";
  g_autoptr (GByteArray) block = g_byte_array_new ();

  /* libexif reads no further than a JPEG's segment would go. */
  g_byte_array_append (block, signature, sizeof signature);
  g_byte_array_append (block, tiff, MIN (size, G_MAXUINT16));

  ExifData *exif = exif_data_new_from_data (block->data, block->len);
  if (!exif)
    return 0;

  const ExifEntry *entry = exif_content_get_entry (exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  const gint orientation = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
      ? exif_get_short (entry->data, exif_data_get_byte_order (exif))
      : 0;
  exif_data_unref (exif);
  return orientation;
}
#endif
