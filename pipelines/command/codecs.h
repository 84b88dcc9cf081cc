/* The video encoders, and how each is set up. */
#pragma once

#include "footage.h"

typedef enum {
  CODEC_HARDWARE = 1 << 0,
  CODEC_LOSSY = 1 << 1,
  CODEC_LOSSLESS = 1 << 2,
  CODEC_ANY_SIZE = 1 << 3, /* subsampled chroma needs no even size */
  CODEC_INTERLACES = 1 << 4,
  CODEC_CAPTIONS = 1 << 5,
  CODEC_LIMITED_RANGE = 1 << 6, /* it cannot say that a stream has the full one */
} CodecFlags;

typedef struct Encoding Encoding;

typedef struct {
  const gchar *recipe;
  FileType files;
  guint max_depth;
  CodecFlags flags;
  void (*tune) (GstElement *encoder, const Encoding *encoding);
  const gchar *parser, *parsed; /* what makes its packets fit a muxer, and those caps; or NULL */
} Codec;

struct Encoding {
  const Codec *codec;
  GstVideoInfo info; /* what the encoder is given */
  const Footage *footage;
  Quality quality;
};

/* In order of preference, up to a NULL recipe. */
extern const Codec codecs[];

/* NULL if this version of the encoder lacks a setting. */
GstElement *encoding_new_encoder (const Encoding *self);

/* Whether the footage's RGB becomes YUV. */
gboolean encoding_leaves_rgb (const Encoding *self);
