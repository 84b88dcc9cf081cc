/* A file to read: its bytes, its kind, and whether it is whole. */
#pragma once

#include "box.h"

typedef enum {
  INPUT_OTHER,
  INPUT_ISO, /* MP4 or QuickTime */
  INPUT_MATROSKA,
  INPUT_GIF,
  INPUT_PNG,
  INPUT_JPEG,
} InputKind;

typedef struct {
  const gchar *path;
  InputKind kind;
  gboolean cut_short; /* it is shorter than it says */
  GMappedFile *mapping;
  Box file;
  Box moov; /* empty unless it is INPUT_ISO */
} Input;

/* Fails unless @path, which must outlast the result, is a readable file. */
Input *input_open (const gchar *path);
void input_free (Input *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Input, input_free)
