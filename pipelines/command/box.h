/* The nested boxes of MP4 and QuickTime files, in memory. Nothing reads or writes outside a box:
 * one that is missing is empty, and a field past its end is 0. */
#pragma once

#include <gst/gst.h>

typedef struct {
  guint8 *data; /* after the header */
  gsize size;
  gchar type[5];
  guint8 *start; /* of the header */
  gboolean cut_short;
} Box;

/* Takes the first box off @rest. One that claims more than there is gets what there is. */
gboolean box_next (Box *rest, Box *child);

/* @path is types with slashes between, such as "mdia/mdhd". */
Box box_find (Box parent, const gchar *path);

Box box_skip (Box box, gsize bytes);

static inline gboolean
box_is (Box box, const gchar *type)
{
  return g_str_equal (box.type, type);
}

guint64 box_read (Box box, gsize offset, guint bytes);
void box_write (Box box, gsize offset, guint bytes, guint64 value);

/* The size of the times in a header or an edit list, which goes by its version. */
static inline guint
box_time_size (Box box)
{
  return box_read (box, 0, 1) == 1 ? 8 : 4;
}

/* The field after a header's two dates: the time scale of mvhd and mdhd, or the ID in tkhd. */
static inline guint32
box_read_after_dates (Box header)
{
  return box_read (header, 4 + 2 * box_time_size (header), 4);
}
