#include <tiffio.h>

#include "tests/files/support.h"

#define WIDTH 37
#define HEIGHT 21
#define BLOCK 16

typedef struct {
  gint bits, format, n_samples, compression;
  gboolean tiled, separate, thumbnail;
  gint photometric; /* 0 is grey or RGB, by n_samples */
  gint first_layer;
  guint32 side; /* if set, the page claims this size and has one byte of data */
  const gchar *description;
  gint orientation;
  gboolean flat; /* all but the last sample of a pixel are 1 */
} Page;

static const Page grey = { 8, SAMPLEFORMAT_UINT, 1, COMPRESSION_NONE };

static void
put_sample (Page page, guint8 *row, gsize i, guint value)
{
  if (page.format == SAMPLEFORMAT_IEEEFP && page.bits == 32) {
    ((gfloat *) row)[i] = (gfloat) value / 4;
  } else if (page.format == SAMPLEFORMAT_IEEEFP) {
    ((gdouble *) row)[i] = value / 4.0;
  } else if (page.bits == 16) {
    ((guint16 *) row)[i] = page.format == SAMPLEFORMAT_INT ? -value : 257 * value;
  } else {
    for (gsize bit = 0, at = i * page.bits; bit < (gsize) page.bits; bit++, at++)
      row[at / 8] |= (value >> (page.bits - 1 - bit) & 1) << (7 - at % 8);
  }
}

static void
write_block (TIFF *tiff, Page page, guint plane, guint left, guint top)
{
  guint width = page.tiled ? BLOCK : WIDTH, height = page.tiled ? BLOCK : MIN (BLOCK, HEIGHT - top);
  guint step = page.separate ? 1 : page.n_samples;
  gsize stride = (width * step * page.bits + 7) / 8;
  g_autofree guint8 *block = g_malloc0 (stride * height);
  tmsize_t size = (tmsize_t) stride * height;

  for (guint y = 0; y < height; y++)
    for (guint i = 0; i < width * step; i++)
      put_sample (page, block + y * stride, i,
          page.flat && (gint) (plane + i % step) < page.n_samples - 1
              ? 1
              : pattern (page.first_layer + plane + i % step, top + y, left + i / step));
  g_assert_true (size ==
      (page.tiled
              ? TIFFWriteEncodedTile (
                    tiff, TIFFComputeTile (tiff, left, top, 0, plane), block, size)
              : TIFFWriteEncodedStrip (tiff, TIFFComputeStrip (tiff, top, plane), block, size)));
}

static void
write_tags (TIFF *tiff, Page page)
{
  gint usual = page.n_samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
  guint16 palette[3][256];

  TIFFSetField (tiff, TIFFTAG_SUBFILETYPE, page.thumbnail ? FILETYPE_REDUCEDIMAGE : 0);
  TIFFSetField (tiff, TIFFTAG_IMAGEWIDTH, page.side ? page.side : WIDTH);
  TIFFSetField (tiff, TIFFTAG_IMAGELENGTH, page.side ? page.side : HEIGHT);
  TIFFSetField (tiff, TIFFTAG_BITSPERSAMPLE, page.bits);
  TIFFSetField (tiff, TIFFTAG_SAMPLEFORMAT, page.format);
  TIFFSetField (tiff, TIFFTAG_SAMPLESPERPIXEL, page.n_samples);
  TIFFSetField (tiff, TIFFTAG_COMPRESSION, page.compression);
  TIFFSetField (tiff, TIFFTAG_PHOTOMETRIC, page.photometric ? page.photometric : usual);
  TIFFSetField (
      tiff, TIFFTAG_PLANARCONFIG, page.separate ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  if (page.description)
    TIFFSetField (tiff, TIFFTAG_IMAGEDESCRIPTION, page.description);
  if (page.orientation)
    TIFFSetField (tiff, TIFFTAG_ORIENTATION, page.orientation);
  if (page.tiled) {
    TIFFSetField (tiff, TIFFTAG_TILEWIDTH, BLOCK);
    TIFFSetField (tiff, TIFFTAG_TILELENGTH, BLOCK);
  } else {
    TIFFSetField (tiff, TIFFTAG_ROWSPERSTRIP, page.side ? page.side : BLOCK);
  }
  if (page.photometric == PHOTOMETRIC_PALETTE) {
    for (guint i = 0; i < 3 * 256; i++)
      palette[i / 256][i % 256] = 257 * ((i % 256 + pattern (i / 256, 0, 0)) % 251);
    TIFFSetField (tiff, TIFFTAG_COLORMAP, palette[0], palette[1], palette[2]);
  }
}

static const gchar *
write_tiff (const gchar *mode, const Page *pages, gsize n_pages)
{
  const gchar *path = temporary_path ("picture");
  TIFF *tiff = TIFFOpen (path, mode);

  for (const Page *page = pages; page < pages + n_pages; page++) {
    write_tags (tiff, *page);
    if (page->side)
      TIFFWriteRawStrip (tiff, 0, "", 1);
    for (gint plane = 0; !page->side && plane < (page->separate ? page->n_samples : 1); plane++)
      for (guint y = 0; y < HEIGHT; y += BLOCK)
        for (guint x = 0; x < WIDTH; x += page->tiled ? BLOCK : WIDTH)
          write_block (tiff, *page, plane, x, y);
    g_assert_true (TIFFWriteDirectory (tiff));
  }
  TIFFClose (tiff);
  return path;
}

static void
test_layouts (void)
{
  static const struct {
    gint bits, format, compression;
    const gchar *mode; /* little-endian, big-endian or BigTIFF */
    gdouble scale;
  } cases[] = {
    { 8, SAMPLEFORMAT_UINT, COMPRESSION_PACKBITS, "wl", 1 },
    { 12, SAMPLEFORMAT_UINT, COMPRESSION_NONE, "wl", 1 },
    { 16, SAMPLEFORMAT_UINT, COMPRESSION_LZW, "wl8", 257 },
    { 16, SAMPLEFORMAT_INT, COMPRESSION_NONE, "wb", -1 },
    { 32, SAMPLEFORMAT_IEEEFP, COMPRESSION_ADOBE_DEFLATE, "wb8", 0.25 },
    { 64, SAMPLEFORMAT_IEEEFP, COMPRESSION_LZW, "wl", 0.25 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    for (gint layout = 0; layout < 16; layout++) {
      Page page = { cases[i].bits, cases[i].format, 1 + layout / 4, cases[i].compression,
        .tiled = layout & 1, .separate = layout & 2 };

      assert_loads (write_tiff (cases[i].mode, &page, 1),
          (Expected){ WIDTH, HEIGHT, page.n_samples >= 3 ? 3 : 1, .scale = cases[i].scale,
              .has_alpha = page.n_samples % 2 == 0 });
    }
  }
}

static void
test_palette (void)
{
  Page page = grey;

  page.photometric = PHOTOMETRIC_PALETTE;
  assert_loads (write_tiff ("w", &page, 1), (Expected){ WIDTH, HEIGHT, 3, .scale = 257 });
  page.description = "ImageJ=1.54f\n";
  assert_loads (write_tiff ("w", &page, 1), (Expected){ WIDTH, HEIGHT, 1, .scale = 1 });
}

static void
test_alpha (void)
{
  for (gint i = 0; i < 4; i++) {
    Page page = { 16, SAMPLEFORMAT_UINT, i < 2 ? 2 : 4, COMPRESSION_LZW, .separate = i % 2 };
    g_autoptr (GcfTaps) weighted = load_file (write_tiff ("w", &page, 1), NULL);

    g_assert_cmpfloat_with_epsilon (weighted->values[1],
        257.0 * pattern (0, 0, 1) * pattern (page.n_samples - 1, 0, 1) / 255, 1e-9);
    page.flat = TRUE;
    page.first_layer = 1 - page.n_samples + 251;
    assert_loads (write_tiff ("w", &page, 1), (Expected){ WIDTH, HEIGHT, 1, .scale = 257 });
  }
}

static void
test_orientation (void)
{
  Page page = grey;

  page.orientation = ORIENTATION_TOPLEFT;
  assert_loads (write_tiff ("w", &page, 1), (Expected){ WIDTH, HEIGHT, 1, .scale = 1 });
  page.orientation = ORIENTATION_RIGHTTOP;

  g_autoptr (GcfTaps) turned = load_file (write_tiff ("w", &page, 1), NULL);
  g_assert_cmpint (turned->width, ==, HEIGHT);
  g_assert_cmpfloat (gcf_taps_row (turned, 0, 2)[1], ==, pattern (0, HEIGHT - 2, 2));
}

/* A grey page for each digit of @layers. */
static const gchar *
write_stack (const gchar *description, const gchar *layers)
{
  Page pages[8];
  gsize n = 0;

  for (; layers[n]; n++) {
    pages[n] = grey;
    pages[n].first_layer = layers[n] - '0';
    pages[n].description = n == 0 ? description : NULL;
  }
  return write_tiff ("w", pages, n);
}

#define IMAGEJ "ImageJ=1.54f\n"
#define OME(order, sizes) \
  "<OME><Image><Pixels DimensionOrder=\"" order "\" " sizes "/></Image></OME>"

static void
test_hyperstacks (void)
{
  const Expected two_in_colour = { WIDTH, HEIGHT, 3, .n_slices = 2, .scale = 1 };

  assert_loads (write_stack (IMAGEJ "images=6\nchannels=3\nslices=2\n", "012345"), two_in_colour);
  assert_loads (write_stack (IMAGEJ "images=6\nchannels=3\nframes=2\n", "012345"), two_in_colour);
  assert_loads (write_stack (OME ("XYZCT", "SizeC=\"3\" SizeT=\"2\""), "012345"), two_in_colour);
  assert_loads (write_stack (OME ("XYZCT", "SizeC=\"3\" SizeZ=\"2\""), "031425"), two_in_colour);

  const gchar *path = write_stack (IMAGEJ "images=3\nchannels=3\n", "012");
  assert_loads (path, (Expected){ WIDTH, HEIGHT, 3, .scale = 1 });
  assert_loads (path, (Expected){ WIDTH, HEIGHT, 1, .n_slices = 3, .scale = 1 });
  assert_loads (write_stack (IMAGEJ "images=4\nchannels=4\n", "0123"),
      (Expected){ WIDTH, HEIGHT, 1, .n_slices = 4, .scale = 1 });

  assert_refused (write_stack (IMAGEJ "images=5\n", "0"), GCF_ERROR_FILE, "declares 5 images");
  assert_refused (write_stack ("{\"truncated\": true}", "0"), GCF_ERROR_FILE, "only the first");
  assert_refused (write_stack (IMAGEJ "images=4\nchannels=2\nslices=2\n", "0123"), GCF_ERROR_FILE,
      "2 channels, 2 slices");
  assert_refused (write_stack (IMAGEJ "images=4\nslices=2\nframes=2\n", "0123"), GCF_ERROR_FILE,
      "2 slices and 2 frames");
}

static void
test_pages (void)
{
  Page pages[] = { grey, grey, grey, grey };

  pages[1].thumbnail = TRUE;
  pages[2].first_layer = 1;
  pages[3].first_layer = 2;
  assert_loads (write_tiff ("w", pages, 2), (Expected){ WIDTH, HEIGHT, 1, .scale = 1 });
  assert_loads (
      write_tiff ("w", pages, 4), (Expected){ WIDTH, HEIGHT, 1, .n_slices = 3, .scale = 1 });
  assert_refused (write_tiff ("w", pages, 4), GCF_ERROR_FILE, "3 slices or pages");

  pages[3].n_samples = 3;
  assert_refused (write_tiff ("w", pages, 4), GCF_ERROR_FILE, "pages differ");
}

static void
test_refused (void)
{
  Page cmyk = grey, complex = grey, huge = grey, many[1030];

  cmyk.n_samples = 4;
  cmyk.photometric = PHOTOMETRIC_SEPARATED;
  assert_refused (write_tiff ("w", &cmyk, 1), GCF_ERROR_FILE, "neither grey nor RGB");

  complex.bits = 16;
  complex.format = SAMPLEFORMAT_COMPLEXINT;
  assert_refused (write_tiff ("w", &complex, 1), GCF_ERROR_FILE, "complex");

  huge.side = 1000000;
  assert_huge_refused (write_tiff ("w", &huge, 1));
  huge.side = 100;
  assert_refused (write_tiff ("w", &huge, 1), GCF_ERROR_FILE, "cannot be read as TIFF");

  for (gsize i = 0; i < G_N_ELEMENTS (many); i++)
    many[i] = grey;
  assert_refused (write_tiff ("w", many, G_N_ELEMENTS (many)), GCF_ERROR_LIMIT, "1030 slices");
  assert_truncations_refused (write_tiff ("w", many, 1), 1);
}

int
main (int argc, char **argv)
{
  files_test_init (&argc, &argv);
  g_test_add_func ("/files/tiff/layouts", test_layouts);
  g_test_add_func ("/files/tiff/palette", test_palette);
  g_test_add_func ("/files/tiff/alpha", test_alpha);
  g_test_add_func ("/files/tiff/orientation", test_orientation);
  g_test_add_func ("/files/tiff/hyperstacks", test_hyperstacks);
  g_test_add_func ("/files/tiff/pages", test_pages);
  g_test_add_func ("/files/tiff/refused", test_refused);
  return files_test_run ();
}
