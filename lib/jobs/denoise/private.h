/* What the denoiser's functions are given. Each call is for the colours of one field. */
#pragma once

#include "lib/device/function.h"
#include "lib/device/tile.h"

#include <string.h>

#define GCF_NOISE_COLOURS 3

/* Noise is known for 8 x 8 frequencies, without their signs, and 8 levels of brightness. */
#define GCF_NOISE_BINS 64
#define GCF_NOISE_LEVELS 8

/* It is measured on a grid of tiles, of at most this many a side. */
#define GCF_PROBES_A_SIDE 32
#define GCF_MAX_PROBES 1024 /* that, squared */

/* Of a code of 8 bits; and one that counts as none. */
#define CODE_POWER (1.0f / (255 * 255))
#define LEAST_POWER 1e-11f

/* A probe looks at a tile of the picture, and at how that has changed since the frame before. */
enum {
  GCF_PROBE_PICTURE,
  GCF_PROBE_CHANGE,
  GCF_PROBE_KINDS
};

typedef struct {
  gfloat energies[GCF_PROBE_KINDS]; /* the mean powers */
  guint8 noisy[GCF_PROBE_KINDS];    /* it looks like noise, and a change is of the same scene */
  guint8 has_gaps[GCF_PROBE_KINDS]; /* the picture has places too flat for noise of that size */
  gint level;
} GcfProbeSummary;

typedef struct {
  gfloat octaves[GCF_PROBE_KINDS * GCF_NOISE_BINS]; /* gcf_rough_log2() of each bin's power */
  GcfProbeSummary summary;
} GcfProbe;

/* A colour's noise, as the power of a bin. */
typedef struct {
  gfloat deviation;                               /* of a sample, over the whole picture */
  gboolean cut;                                   /* the frame before showed another scene */
  gfloat total[GCF_NOISE_BINS][GCF_NOISE_LEVELS]; /* with the strength */
  gfloat fresh[GCF_NOISE_BINS][GCF_NOISE_LEVELS]; /* what is new in each frame */
} GcfNoise;

/* One frame, as the next one needs it. */
typedef struct {
  GcfImage seen;
  GcfImage average;    /* over time */
  GcfImage shares;     /* of the noise's power that is left in that, for each colour and tile */
  GcfImage noise;      /* a GcfNoise for each colour */
  GcfImage brightness; /* luma at an eighth of its size */
} GcfDenoiseFrame;

typedef struct {
  GcfDenoiseFrame now, before;
  GcfImage clean;
  GcfImage motion;
  GcfImage probes; /* GCF_MAX_PROBES for each colour */

  gboolean has_past;   /* else @before is @now, and @motion is not to be read */
  gboolean has_future; /* else the average and its shares are not written */
  gint first_channel;
  gint halvings_x, halvings_y; /* of chroma, against luma */
  gint block_height;
  gfloat white;     /* in the first channel */
  gfloat deviation; /* of white noise, or 0 to go by the probes */
  gfloat strengths[GCF_NOISE_COLOURS];
} GcfDenoiseArguments;

/* Their items are, for each colour in turn: each batch of probes; one; each block; and each row. */
extern const GcfFunction gcf_probe_function, gcf_estimate_function, gcf_clean_function,
    gcf_keep_flat_function;

/* To within 0.05, from the bits of a float. */
GCF_INLINE gfloat
gcf_rough_log2 (gfloat value)
{
  gint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return (gfloat) bits / (1 << 23) - 126.943f;
}

GCF_INLINE gint
gcf_count_probes_along (gint size)
{
  return CLAMP (size / GCF_TILE_STEP - 1, 1, GCF_PROBES_A_SIDE);
}

GCF_INLINE const GcfRaster *
gcf_denoise_raster (const GcfDenoiseArguments *arguments, const GcfImage *image, gint colour)
{
  return &image->rasters[arguments->first_channel + colour];
}

GCF_INLINE GcfProbe *
gcf_denoise_probes (const GcfDenoiseArguments *arguments, gint colour)
{
  return (GcfProbe *) arguments->probes.rasters->data + (gsize) colour * GCF_MAX_PROBES;
}

GCF_INLINE GcfNoise *
gcf_denoise_noise (const GcfDenoiseFrame *frame, gint colour)
{
  return (GcfNoise *) frame->noise.rasters->data + colour;
}
