#include "box.h"

#include <string.h>

guint64
box_read (Box box, gsize offset, guint bytes)
{
  guint64 value = 0;

  for (guint i = 0; offset + bytes <= box.size && i < bytes; i++)
    value = value << 8 | box.data[offset + i];
  return value;
}

void
box_write (Box box, gsize offset, guint bytes, guint64 value)
{
  for (guint i = 0; offset + bytes <= box.size && i < bytes; i++)
    box.data[offset + i] = value >> 8 * (bytes - 1 - i);
}

Box
box_skip (Box box, gsize bytes)
{
  return bytes < box.size ? (Box){ box.data + bytes, box.size - bytes } : (Box){ NULL };
}

gboolean
box_next (Box *rest, Box *child)
{
  guint64 size = box_read (*rest, 0, 4);
  gsize header = size == 1 ? 16 : 8;

  if (size <= 1)
    size = size == 0 ? rest->size : box_read (*rest, 8, 8);
  if (rest->size < header || size < header)
    return FALSE;

  *child = (Box){ rest->data + header, MIN (size, rest->size) - header, .start = rest->data,
    .cut_short = size > rest->size };
  memcpy (child->type, rest->data + 4, 4);
  *rest = box_skip (*rest, header + child->size);
  return TRUE;
}

Box
box_find (Box parent, const gchar *path)
{
  Box child;

  while (box_next (&parent, &child)) {
    if (memcmp (child.type, path, 4) != 0)
      continue;
    if (!path[4])
      return child;
    parent = child;
    path += 5;
  }
  return (Box){ NULL };
}
