#include "exif.h"

#include <string.h>

#define EXIF_ORIENTATION 0x0112
#define EXIF_THUMBNAIL 0x0201
#define EXIF_THUMBNAIL_SIZE 0x0202
#define EXIF_ENTRY_SIZE 12

static gsize
exif_read (Box exif, gsize offset, guint bytes)
{
  guint32 value = box_read (exif, offset, bytes);

  return box_read (exif, 0, 1) == 'I' ? GUINT32_SWAP_LE_BE (value) >> (32 - 8 * bytes) : value;
}

static gsize
exif_directory_end (Box exif, gsize directory)
{
  return directory + 2 + exif_read (exif, directory, 2) * EXIF_ENTRY_SIZE;
}

/* The offset of a tag's value, or one past the end. */
static gsize
exif_find (Box exif, gsize directory, guint tag)
{
  for (gsize entry = directory + 2; entry < exif_directory_end (exif, directory);
       entry += EXIF_ENTRY_SIZE) {
    if (exif_read (exif, entry, 2) == tag)
      return entry + 8;
  }
  return exif.size;
}

void
exif_erase_thumbnail (Box exif)
{
  gsize link = exif_directory_end (exif, exif_read (exif, 4, 4));
  gsize next = exif_read (exif, link, 4);
  Box thumbnail = box_skip (exif, exif_read (exif, exif_find (exif, next, EXIF_THUMBNAIL), 4));
  gsize size = exif_read (exif, exif_find (exif, next, EXIF_THUMBNAIL_SIZE), 4);

  if (next && thumbnail.size > 0 && thumbnail.size < exif.size)
    memset (thumbnail.data, 0, MIN (size, thumbnail.size));
  box_write (exif, link, 4, 0);
}

guint
exif_take_orientation (Box exif)
{
  gsize offset = exif_find (exif, exif_read (exif, 4, 4), EXIF_ORIENTATION);
  guint way = exif_read (exif, offset, 2);

  if (way < 2 || way > 8)
    return EXIF_UPRIGHT;
  box_write (exif, offset, 2, box_read (exif, 0, 1) == 'I' ? EXIF_UPRIGHT << 8 : EXIF_UPRIGHT);
  return way;
}
