/* FITS, through CFITSIO. It is given the open descriptor, never the user's name for the file, in
 * which it would look for filters, extensions and URLs. Its reader of memory is no way round that:
 * it runs past the end of a file that is cut short. */
#include <fitsio.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "lib/files/orientation.h"
#include "lib/files/reader.h"

#define MAX_AXES 9
#define CARD_LENGTH 80

/* CFITSIO keeps global tables, and need not have been built to lock them. */
G_LOCK_DEFINE_STATIC (cfitsio);

static gboolean
refuse_status (gint status, GError **error)
{
  gchar reason[FLEN_STATUS];

  fits_get_errstatus (status, reason);
  return gcf_refuse_broken (
      error, "FITS", status == END_OF_FILE || status == READ_ERROR ? "it is cut short" : reason);
}

/* CFITSIO crashes on a tile-compressed image whose header is damaged, as soon as it moves there.
 * So the next header is looked at first. */
static gboolean
next_is_compressed (fitsfile *fits, GcfFile *file)
{
  gchar card[CARD_LENGTH + 1] = "";
  LONGLONG at = 0;
  gint status = 0;

  fits_get_hduaddrll (fits, NULL, NULL, &at, &status);
  for (; pread (fileno (file->stream), card, CARD_LENGTH, at) == CARD_LENGTH &&
       !g_str_has_prefix (card, "END     ");
       at += CARD_LENGTH)
    if (g_ascii_strncasecmp (card, "ZIMAGE", strlen ("ZIMAGE")) == 0)
      return TRUE;
  return FALSE;
}

/* Moves to the first HDU that has pixels, and gives their axes. */
static gboolean
find_image (fitsfile *fits, GcfFile *file, LONGLONG axes[MAX_AXES], gint *n_axes, GError **error)
{
  gint status = 0, type, bits;

  for (fits_get_hdu_type (fits, &type, &status); status == 0;
       fits_movrel_hdu (fits, 1, &type, &status)) {
    if (type == IMAGE_HDU &&
        fits_get_img_paramll (fits, MAX_AXES, &bits, n_axes, axes, &status) == 0 && *n_axes > 0 &&
        axes[0] > 0)
      return TRUE;
    if (next_is_compressed (fits, file))
      return gcf_refuse (error, "Its image is tile-compressed. Unpack it with funpack.");
  }
  if (status == END_OF_FILE)
    return gcf_refuse (error, "It holds no image. Save the kernel as an image, not a table.");
  return refuse_status (status, error);
}

static gboolean
read_extent (fitsfile *fits, GcfFile *file, GcfExtent *extent, GError **error)
{
  LONGLONG axes[MAX_AXES] = { 1, 1, 1 };
  gint n_axes = 0;

  if (!find_image (fits, file, axes, &n_axes, error))
    return FALSE;
  for (gint i = 3; i < n_axes; i++)
    if (i >= MAX_AXES || axes[i] != 1)
      return gcf_refuse (error, "The image has %d axes. Save one with at most 3.", n_axes);

  gboolean colour = axes[2] == 3 && !file->over_time;
  *extent = (GcfExtent){
    .width = axes[0],
    .height = axes[1],
    .n_slices = colour ? 1 : axes[2],
    .n_planes = colour ? 3 : 1,
  };
  return TRUE;
}

/* What the header says beside the size. */
static void
read_keywords (fitsfile *fits, GcfFile *file)
{
  gchar order[FLEN_VALUE] = "";
  gint type = 0, status = 0;

  fits_get_img_equivtype (fits, &type, &status);
  if (type == BYTE_IMG || type == USHORT_IMG || type == ULONG_IMG)
    file->white = exp2 (type == BYTE_IMG ? 8 : type == USHORT_IMG ? 16 : 32) - 1;
  else if (type == SBYTE_IMG || type == SHORT_IMG || type == LONG_IMG || type == LONGLONG_IMG)
    file->white = exp2 (type == SBYTE_IMG ? 7 : type - 1) - 1;

  if (fits_read_key_str (fits, "ROWORDER", order, NULL, &status) == 0 &&
      g_ascii_strcasecmp (order, "BOTTOM-UP") == 0)
    file->orientation = GCF_ORIENTATION_BOTTOM_LEFT;
}

static GPtrArray *
read_image (fitsfile *fits, GcfFile *file, GError **error)
{
  GcfExtent extent = { 0 };
  g_autoptr (GPtrArray) slices =
      read_extent (fits, file, &extent, error) ? gcf_slices_new (extent, error) : NULL;
  LONGLONG first = 1;

  if (!slices)
    return NULL;
  read_keywords (fits, file);
  for (guint i = 0; i < slices->len; i++) {
    const GcfTaps *taps = slices->pdata[i];

    for (gint row = 0; row < taps->n_planes * taps->height; row++, first += taps->width) {
      gint status = 0, any_undefined;

      /* BLANK pixels become NaN. */
      if (fits_read_img_dbl (fits, 0, first, taps->width, NAN, gcf_taps_row (taps, 0, row),
              &any_undefined, &status)) {
        refuse_status (status, error);
        return NULL;
      }
      if (!gcf_may_continue (error))
        return NULL;
    }
  }
  return g_steal_pointer (&slices);
}

GPtrArray *
gcf_read_fits (GcfFile *file, GError **error)
{
  g_autofree gchar *name = g_strdup_printf ("/dev/fd/%d", fileno (file->stream));
  fitsfile *fits = NULL;
  GPtrArray *slices = NULL;
  gint status = 0;

  G_LOCK (cfitsio);
  fits_write_errmark ();
  if (fits_open_diskfile (&fits, name, READONLY, &status) == 0) {
    slices = read_image (fits, file, error);
    fits_close_file (fits, &status);
  } else {
    refuse_status (status, error);
  }
  fits_clear_errmark ();
  G_UNLOCK (cfitsio);
  return slices;
}
