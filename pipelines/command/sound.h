/* Converts sound that the output's container cannot hold as it is. */
#pragma once

#include "options.h"

typedef struct {
  FileType files;
  gboolean lossless;
  const gchar *name;
  const gchar *recipe;
  guint bits_a_second; /* for each channel */
  guint delay;         /* in samples, where the packets do not tell of it */
  const gchar *limits; /* caps, where the encoder takes more than players do */
} SoundCodec;

typedef struct {
  GstClockTime delay;        /* by which the encoder makes the sound late */
  GstClockTime taken, given; /* how much sound went into the encoder, and came out */
} Conversion;

/* The one for the output and its quality. */
const SoundCodec *sound_find_codec (const Options *options);

/* Links an encoder after @last, which gives @decoded, and returns it. @conversion starts as zeros,
 * and must outlast the encoder. */
GstElement *sound_append_encoder (
    GstElement *last, const SoundCodec *codec, const GstCaps *decoded, Conversion *conversion);

/* After the end. An encoder that meets samples it cannot take may drop them with no error. */
gboolean sound_is_whole (const Conversion *conversion);
