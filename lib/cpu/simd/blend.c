#include "lib/cpu/simd/blend.h"

#include "lib/cpu/host.h"
#include "lib/cpu/simd/lines.h"
#include "lib/cpu/simd/tiling.h"
#include "lib/cpu/simd/unpack.h"

/* A piece and its sum stay in the first cache. */
#define PIECE_WIDTH 256
#define PIECE_HEIGHT 8
#define PIECE_FLOATS ((gsize) PIECE_WIDTH * PIECE_HEIGHT)

typedef struct {
  GcfConvolution ends;
  const GcfBlendTerm *terms;
  gint n_terms;
} Blend;

static void
blend_piece (const Blend *blend, gint channel, Rect rect, gfloat *scratch)
{
  GcfPixels pixels = blend->ends.pixels;
  const Bundle sum =
      bundle_of (&pixels.layout, channel, (Patch){ scratch, PIECE_WIDTH, LANES }, 2 * PIECE_FLOATS);
  const Bundle piece = bundle_from (sum, 0, PIECE_HEIGHT);

  for (const GcfBlendTerm *term = blend->terms; term < blend->terms + blend->n_terms; term++) {
    pixels.source = term->planes;
    gcf_unpack (&pixels, &piece, rect);
    for (gint i = 0; i < sum.n_channels; i++) {
      lines_sum (sum.patches[i].data, term > blend->terms,
          (Lines){ piece.patches[i].data, 0, &term->weight, 1 }, rect.height * PIECE_WIDTH);
    }
  }
  gcf_tiling_deliver (&(Tiling){ &blend->ends }, &sum, rect);
}

/* One thread takes a band of all the channels, because they may share words. */
static void
blend_band (gconstpointer data, gint band, gpointer scratch)
{
  const Blend *blend = data;
  const GcfLayout *layout = &blend->ends.pixels.layout;
  const gint y = band * PIECE_HEIGHT;

  for (gint first = 0; first < layout->n_channels; first += bundle_size (layout)) {
    const GcfChannel *channel = &layout->channels[first];

    for (gint x = 0; x < channel->width && y < channel->height; x += PIECE_WIDTH) {
      blend_piece (blend, first,
          (Rect){ x, y, MIN (PIECE_WIDTH, channel->width - x),
              MIN (PIECE_HEIGHT, channel->height - y) },
          scratch);
    }
  }
}

gboolean
gcf_blend_frames (GcfBackend *backend, const GcfPixels *pixels, const GcfBlendTerm *terms,
    gint n_terms, const GcfImage *image, GError **error)
{
  const Blend blend = { { *pixels, .output = image }, terms, n_terms };

  return gcf_workers_run (gcf_host (backend)->workers, blend_band, &blend,
      divide_up (pixels->layout.channels[0].height, PIECE_HEIGHT),
      2 * PIECE_FLOATS * GCF_MAX_COMPONENTS * sizeof (gfloat), error);
}
