#include "input.h"

#include <string.h>
#include <unistd.h>

#include "report.h"

#define EBML_HEADER 0x1A45DFA3
#define MATROSKA_SEGMENT 0x18538067

static gboolean
has_bytes (Box file, gsize offset, const gchar *text)
{
  return offset + strlen (text) <= file.size &&
      memcmp (file.data + offset, text, strlen (text)) == 0;
}

static InputKind
kind_of (Box file, const gchar *path)
{
  static const gchar *const first_boxes[] = { "ftyp", "moov", "mdat", "wide", "free", "skip" };

  for (guint i = 0; i < G_N_ELEMENTS (first_boxes); i++) {
    if (has_bytes (file, 4, first_boxes[i]))
      return INPUT_ISO;
  }
  if (box_read (file, 0, 4) == EBML_HEADER)
    return INPUT_MATROSKA;
  if (has_bytes (file, 0, "GIF8"))
    return INPUT_GIF;
  if (has_bytes (file, 0, "\x89PNG"))
    return INPUT_PNG;
  /* Only its name tells a stream of JPEGs from a photograph with previews after it. */
  if (has_bytes (file, 0, "\xFF\xD8\xFF") &&
      !g_regex_match_simple ("\\.mjpe?g$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
    return INPUT_JPEG;
  return INPUT_OTHER;
}

/* Where the EBML element with a four-byte ID at @offset ends; 0 if it does not say. */
static guint64
ebml_end (Box file, gsize offset)
{
  guint bytes = 9 - g_bit_storage (box_read (file, offset + 4, 1));
  guint64 unknown = (G_GUINT64_CONSTANT (1) << 7 * bytes) - 1;
  guint64 size = box_read (file, offset + 4, bytes) & unknown;

  return size == unknown ? 0 : offset + 4 + bytes + size;
}

static gboolean
is_cut_short (const Input *self)
{
  Box file = self->file, box;

  if (self->kind == INPUT_ISO) {
    /* Other boxes that overrun are usually a camera's trailer, and no loss. */
    while (box_next (&file, &box)) {
      if (box.cut_short)
        return box_is (box, "mdat") || box_is (box, "moov") || box_is (box, "moof");
    }
  } else if (self->kind == INPUT_MATROSKA) {
    guint64 segment = ebml_end (file, 0);

    return box_read (file, segment, 4) == MATROSKA_SEGMENT && ebml_end (file, segment) > file.size;
  } else if (has_bytes (file, 0, "RIFF")) {
    guint32 size = GUINT32_SWAP_LE_BE ((guint32) box_read (file, 4, 4));

    return size != G_MAXUINT32 && size > file.size;
  } else if (self->kind == INPUT_GIF) {
    /* It ends in a semicolon, or in padding. */
    return !memchr (file.data + file.size - 2, ';', 2) && box_read (file, file.size - 4, 4) != 0;
  }
  return FALSE;
}

Input *
input_open (const gchar *path)
{
  g_autoptr (GError) error = NULL;
  Input *self;

  /* Opening a pipe could wait for ever, and the file is read more than once. */
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR) || access (path, R_OK) != 0)
    fail ("Cannot read '%s': there is no such readable file.", path);

  self = g_new0 (Input, 1);
  self->path = path;
  self->mapping = g_mapped_file_new (path, FALSE, &error);
  if (!self->mapping)
    fail ("Cannot read '%s': %s", path, error->message);
  self->file.data = (guint8 *) g_mapped_file_get_contents (self->mapping);
  self->file.size = g_mapped_file_get_length (self->mapping);
  if (self->file.size == 0)
    fail ("'%s' holds no video: it is empty.", path);

  self->kind = kind_of (self->file, path);
  self->cut_short = is_cut_short (self);
  if (self->kind == INPUT_ISO)
    self->moov = box_find (self->file, "moov");
  return self;
}

void
input_free (Input *self)
{
  g_mapped_file_unref (self->mapping);
  g_free (self);
}
