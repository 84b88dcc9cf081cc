/* TIFF, through libtiff. Each page is a slice, or a channel of one; thumbnails and masks are not
 * pages. */
#include <math.h>
#include <tiffio.h>

#include "lib/bounds.h"
#include "lib/files/reader.h"
#include "lib/files/samples.h"
#include "lib/files/tiff-stack.h"

#define MAX_SAMPLES_PER_PIXEL 4
#define MAX_PAGES (3 * GCF_MAX_KERNEL_SLICES) /* a channel each */
#define MAX_PACKED_BITS 16

typedef struct {
  TIFF *tiff;
  gchar *failure;     /* libtiff's latest error */
  gchar *description; /* the first page's */
} Decoder;

/* A page is stored in blocks: tiles, or strips as wide as the page. */
typedef struct {
  GcfExtent extent;
  GcfStoredType type;
  guint16 bits, n_samples;
  gboolean packed;   /* samples are not whole bytes */
  gboolean separate; /* each plane has its own blocks */
  gboolean negative; /* white is zero */
  guint32 block_width, block_height;
  guint16 *palette[3];
} Page;

#ifdef HAVE_TIFF_OPEN_OPTIONS
static int on_error (TIFF *tiff, void *data, const char *module, const char *format,
    va_list arguments) G_GNUC_PRINTF (4, 0);

static int
on_error (TIFF *tiff, void *data, const char *module, const char *format, va_list arguments)
{
  Decoder *decoder = data;

  g_free (decoder->failure);
  decoder->failure = g_strdup_vprintf (format, arguments);
  return TRUE;
}

static int
on_warning (TIFF *tiff, void *data, const char *module, const char *format, va_list arguments)
{
  return TRUE;
}
#endif

/* Not mapped ("m"), since a mapped file that is being rewritten raises SIGBUS. */
static TIFF *
open_quietly (Decoder *decoder, gint fd)
{
#ifdef HAVE_TIFF_OPEN_OPTIONS
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc ();
  if (!options)
    return NULL;

  TIFFOpenOptionsSetErrorHandlerExtR (options, on_error, decoder);
  TIFFOpenOptionsSetWarningHandlerExtR (options, on_warning, NULL);
  TIFFOpenOptionsSetMaxSingleMemAlloc (options, (tmsize_t) GCF_MAX_KERNEL_FILE_BYTES);
  TIFF *tiff = TIFFFdOpenExt (fd, "TIFF", "rm", options);
  TIFFOpenOptionsFree (options);
  return tiff;
#else
  /* Before 4.5, libtiff's handlers belong to the whole process, and even a brief swap would take
   * other threads' messages. So its complaints go where the application sends them. */
  return TIFFFdOpen (fd, "TIFF", "rm");
#endif
}

static gboolean
refuse_broken (const Decoder *decoder, GError **error)
{
  return gcf_refuse_broken (
      error, "TIFF", decoder->failure ? decoder->failure : "it is damaged or cut short");
}

static guint16
get_short (TIFF *tiff, guint32 tag)
{
  guint16 value = 0;

  TIFFGetFieldDefaulted (tiff, tag, &value);
  return value;
}

static guint32
get_long (TIFF *tiff, guint32 tag)
{
  guint32 value = 0;

  TIFFGetFieldDefaulted (tiff, tag, &value);
  return value;
}

static gboolean
describe_samples (TIFF *tiff, Page *page, GError **error)
{
  guint16 format = get_short (tiff, TIFFTAG_SAMPLEFORMAT);

  page->bits = get_short (tiff, TIFFTAG_BITSPERSAMPLE);
  page->packed = page->bits % 8 != 0;
  page->type = (GcfStoredType){ GCF_STORED_UNSIGNED, page->bits / 8, G_BYTE_ORDER == G_BIG_ENDIAN };
  if (format == SAMPLEFORMAT_INT)
    page->type.kind = GCF_STORED_SIGNED;
  else if (format == SAMPLEFORMAT_IEEEFP)
    page->type.kind = GCF_STORED_FLOAT;

  gboolean known = page->packed
      ? page->type.kind == GCF_STORED_UNSIGNED && page->bits < MAX_PACKED_BITS
      : gcf_stored_type_is_known (page->type) && (page->bits & (page->bits - 1)) == 0;
  if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP)
    return gcf_refuse (
        error, "Its values are complex. Save their real part, imaginary part or magnitude.");
  return (known && format <= SAMPLEFORMAT_VOID) ||
      gcf_refuse (error,
          "Its samples (%u bits, format %u) are not plain integers or real floats. Save it with "
          "16-bit or float samples.",
          page->bits, format);
}

static gboolean
describe_colour (const Decoder *decoder, Page *page, GError **error)
{
  TIFF *tiff = decoder->tiff;
  guint16 photometric = PHOTOMETRIC_MINISBLACK;

  TIFFGetField (tiff, TIFFTAG_PHOTOMETRIC, &photometric);
  page->n_samples = get_short (tiff, TIFFTAG_SAMPLESPERPIXEL);
  page->separate = get_short (tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  page->extent.n_planes = page->n_samples;

  if (photometric == PHOTOMETRIC_YCBCR && !page->separate &&
      get_short (tiff, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
      TIFFSetField (tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
    photometric = PHOTOMETRIC_RGB;

  /* Arrays of booleans are written this way with 1 for true, and ImageJ means only its display. */
  page->negative = photometric == PHOTOMETRIC_MINISWHITE && page->bits > 1 &&
      !gcf_stack_is_imagej (decoder->description);

  /* ImageJ's lookup table is only how it shows the values. */
  if (photometric == PHOTOMETRIC_PALETTE && gcf_stack_is_imagej (decoder->description))
    photometric = PHOTOMETRIC_MINISBLACK;

  if (photometric == PHOTOMETRIC_PALETTE && page->n_samples == 1 &&
      page->type.kind == GCF_STORED_UNSIGNED && page->bits <= 16 &&
      TIFFGetField (
          tiff, TIFFTAG_COLORMAP, &page->palette[0], &page->palette[1], &page->palette[2])) {
    page->extent.n_planes = 3;
    return TRUE;
  }
  return (photometric <= PHOTOMETRIC_RGB && page->n_samples <= MAX_SAMPLES_PER_PIXEL) ||
      gcf_refuse (error,
          "Its pixels (%u samples, photometric interpretation %u) are neither grey nor RGB. "
          "Convert it to one of those.",
          page->n_samples, photometric);
}

static gboolean
describe_page (const Decoder *decoder, Page *page, GError **error)
{
  TIFF *tiff = decoder->tiff;
  guint32 width = get_long (tiff, TIFFTAG_IMAGEWIDTH);
  guint32 height = get_long (tiff, TIFFTAG_IMAGELENGTH);

  *page = (Page){ .extent = { .width = width, .height = height, .n_slices = 1 } };
  if (!describe_samples (tiff, page, error) || !describe_colour (decoder, page, error) ||
      !gcf_extent_check (page->extent, error))
    return FALSE;
  if (get_long (tiff, TIFFTAG_IMAGEDEPTH) > 1)
    return gcf_refuse (error, "It stores a volume in one page. Save one page a slice.");

  gboolean tiled = TIFFIsTiled (tiff);
  page->block_width = tiled ? get_long (tiff, TIFFTAG_TILEWIDTH) : width;
  page->block_height = tiled ? get_long (tiff, TIFFTAG_TILELENGTH)
                             : MIN (height, get_long (tiff, TIFFTAG_ROWSPERSTRIP));
  if (MIN (page->block_width, page->block_height) == 0 ||
      MAX (page->block_width, page->block_height) > GCF_MAX_KERNEL_SIDE)
    return gcf_refuse_broken (error, "TIFF", "its tiles are empty, or larger than any kernel");
  return TRUE;
}

static gdouble
white_of (const Page *page)
{
  if (page->palette[0])
    return G_MAXUINT16;
  return page->packed ? exp2 (page->bits) - 1 : gcf_stored_type_white (page->type);
}

/* Packed samples start at a byte's highest bit, in either byte order. */
static guint
unpack_bits (const guint8 *row, gsize first, guint n_bits)
{
  guint value = 0;

  for (gsize bit = first; bit < first + n_bits; bit++)
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  return value;
}

static void
convert_row (const Page *page, const guint8 *row, gint plane, gsize count, gdouble *values)
{
  gsize first = page->separate || page->palette[0] ? 0 : plane;
  gsize step = page->separate ? 1 : page->n_samples;

  if (page->packed)
    for (gsize x = 0; x < count; x++)
      values[x] = unpack_bits (row, (first + x * step) * page->bits, page->bits);
  else
    gcf_samples_convert (
        page->type, row + first * page->type.size, step * page->type.size, count, values);

  for (gsize x = 0; page->palette[0] && x < count; x++)
    values[x] = page->palette[plane][(gsize) values[x]];
  for (gsize x = 0; page->negative && plane == 0 && x < count; x++)
    values[x] = white_of (page) - values[x];
}

static gsize
block_stride (const Page *page)
{
  return ((gsize) page->block_width * (page->separate ? 1 : page->n_samples) * page->bits + 7) / 8;
}

/* Strips are read by rows, so that a page in one strip can be cancelled too. */
static gboolean
decode_block (TIFF *tiff, const Page *page, guint32 x, guint32 y, gint plane, guint8 *block)
{
  const tmsize_t stride = (tmsize_t) block_stride (page), size = stride * page->block_height;

  if (TIFFIsTiled (tiff))
    return TIFFReadEncodedTile (tiff, TIFFComputeTile (tiff, x, y, 0, plane), block, size) ==
        size &&
        gcf_may_continue (NULL);
  if (TIFFScanlineSize (tiff) != stride)
    return FALSE;
  for (guint32 row = 0; row < page->block_height && y + row < page->extent.height; row++)
    if (TIFFReadScanline (tiff, block + row * stride, y + row, plane) != 1 ||
        !gcf_may_continue (NULL))
      return FALSE;
  return TRUE;
}

static gboolean
read_block (TIFF *tiff, const Page *page, guint32 x, guint32 y, guint8 *block, const GcfTaps *taps)
{
  guint32 n_rows = MIN (page->block_height, taps->height - y);

  for (gint plane = 0; plane < taps->n_planes; plane++) {
    if ((plane == 0 || (page->separate && plane < page->n_samples)) &&
        !decode_block (tiff, page, x, y, plane, block))
      return FALSE;
    for (guint32 row = 0; row < n_rows && gcf_may_continue (NULL); row++)
      convert_row (page, block + row * block_stride (page), plane,
          MIN (page->block_width, taps->width - x),
          gcf_taps_row (taps, plane, (gint) (y + row)) + x);
  }
  return TRUE;
}

static gboolean
read_page (Decoder *decoder, const GcfTaps *taps, GError **error)
{
  Page page;

  if (!describe_page (decoder, &page, error))
    return FALSE;
  if (page.extent.width != (guint64) taps->width || page.extent.height != (guint64) taps->height ||
      page.extent.n_planes != taps->n_planes)
    return gcf_refuse (error, "Its pages differ in size or colour. Make them all alike.");

  g_autofree guint8 *block = gcf_scratch_new (block_stride (&page) * page.block_height, error);
  if (!block)
    return FALSE;
  for (guint32 y = 0; y < page.extent.height; y += page.block_height)
    for (guint32 x = 0; x < page.extent.width; x += page.block_width)
      if (!read_block (decoder->tiff, &page, x, y, block, taps))
        return refuse_broken (decoder, error);
  return gcf_may_continue (error);
}

/* Appends each page's offset to @pages, and gives the extent of them all. */
static gboolean
find_pages (Decoder *decoder, GArray *pages, GcfExtent *extent, GError **error)
{
  TIFF *tiff = decoder->tiff;

  for (;;) {
    if (!(get_long (tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))) {
      guint64 offset = TIFFCurrentDirOffset (tiff);
      Page page;

      if (!describe_page (decoder, &page, error))
        return FALSE;
      g_array_append_val (pages, offset);
      *extent = page.extent;
      extent->n_slices = pages->len;
    }
    if (pages->len > MAX_PAGES) {
      extent->n_slices = MAX (pages->len, (guint64) TIFFNumberOfDirectories (tiff));
      return gcf_extent_check (*extent, error);
    }
    if (TIFFLastDirectory (tiff))
      return TRUE;
    if (!TIFFReadDirectory (tiff))
      return refuse_broken (decoder, error);
  }
}

/* What the current page's tags say of its values. */
static gboolean
read_meaning (const Decoder *decoder, GcfFile *file, GError **error)
{
  guint16 n_extras = 0, *extras = NULL;
  Page page;

  if (!describe_page (decoder, &page, error))
    return FALSE;
  file->white = white_of (&page);
  file->orientation = get_short (decoder->tiff, TIFFTAG_ORIENTATION);
  TIFFGetField (decoder->tiff, TIFFTAG_EXTRASAMPLES, &n_extras, &extras);
  file->premultiplied = n_extras > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
  return TRUE;
}

static gboolean
go_to_page (const Decoder *decoder, const GArray *pages, guint index, GError **error)
{
  return TIFFSetSubDirectory (decoder->tiff, g_array_index (pages, guint64, index)) ||
      refuse_broken (decoder, error);
}

static GPtrArray *
read_pages (Decoder *decoder, GcfFile *file, GError **error)
{
  g_autoptr (GArray) pages = g_array_new (FALSE, FALSE, sizeof (guint64));
  const gchar *description = "";
  GcfExtent extent = { 0 };
  guint step;

  TIFFGetField (decoder->tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
  decoder->description = g_strdup (description);
  if (!find_pages (decoder, pages, &extent, error) ||
      !gcf_stack_arrange (decoder->description, file, &extent, &step, error))
    return NULL;

  g_autoptr (GPtrArray) slices = gcf_slices_new (extent, error);
  if (!slices || !go_to_page (decoder, pages, 0, error) || !read_meaning (decoder, file, error))
    return NULL;
  for (guint i = 0; i < pages->len; i++) {
    GcfTaps target = *(GcfTaps *) slices->pdata[step ? i / (3 * step) * step + i % step : i];

    if (step) {
      target.values = gcf_taps_row (&target, (gint) (i / step % 3), 0);
      target.n_planes = 1;
    }
    if (!go_to_page (decoder, pages, i, error) || !read_page (decoder, &target, error))
      return NULL;
  }
  return g_steal_pointer (&slices);
}

GPtrArray *
gcf_read_tiff (GcfFile *file, GError **error)
{
  Decoder decoder = { 0 };
  GPtrArray *slices = NULL;

  decoder.tiff = open_quietly (&decoder, fileno (file->stream));
  if (decoder.tiff) {
    slices = read_pages (&decoder, file, error);
    TIFFCleanup (decoder.tiff); /* unlike TIFFClose(), leaves the descriptor open */
  } else {
    refuse_broken (&decoder, error);
  }
  g_free (decoder.failure);
  g_free (decoder.description);
  return slices;
}
