#include "amend.h"

#include <gio/gio.h>
#include <string.h>

#include "iso.h"

static void
set_dates (Box header, GDateTime *date)
{
  guint size = box_time_size (header);
  gint64 value = date ? MAX (g_date_time_to_unix (date) - ISO_EPOCH, 0) : 0;

  box_write (header, 4, size, value);
  box_write (header, 4 + size, size, value);
}

/* Whether the track plays by default, and which others it is an alternative to. */
static void
copy_role (Box header, Box source)
{
  box_write (header, 1, 3, box_read (source, 1, 3));
  box_write (header, 22 + 3 * box_time_size (header), 2,
      box_read (source, 22 + 3 * box_time_size (source), 2));
}

/* Narrows the last edit, which qtmux makes the whole track. Returns the track's duration. */
static guint64
trim (Box track, const TrackAmendment *amendment, guint32 movie_scale)
{
  Box header = box_find (track, "tkhd"), edits = box_find (track, "edts/elst");
  guint size = box_time_size (edits), header_size = box_time_size (header);
  guint32 scale = box_read_after_dates (box_find (track, "mdia/mdhd"));
  Box edit = box_skip (edits, 8 + (box_read (edits, 4, 4) - 1) * (2 * size + 4));
  guint64 duration = box_read (header, 12 + 2 * header_size, header_size);
  guint64 before = box_read (edit, 0, size);
  guint64 after =
      before - MIN (before, gst_util_uint64_scale_round (amendment->lead, movie_scale, GST_SECOND));

  if (GST_CLOCK_TIME_IS_VALID (amendment->length))
    after = MIN (after, gst_util_uint64_scale_round (amendment->length, movie_scale, GST_SECOND));
  duration -= before - after;

  box_write (edit, 0, size, after);
  box_write (edit, size, size,
      box_read (edit, size, size) +
          gst_util_uint64_scale_round (amendment->lead, scale, GST_SECOND));
  box_write (header, 12 + 2 * header_size, header_size, duration);
  return duration;
}

/* qtmux gives the time code's one sample a single tick, where it stands for the whole video. */
static void
stretch_time_code (Box track)
{
  Box header = box_find (track, "mdia/mdhd");
  guint size = box_time_size (header);

  box_write (box_find (track, "mdia/minf/stbl/stts"), 12, 4,
      MIN (box_read (header, 8 + 2 * size, size), G_MAXINT32));
}

static void
amend_headers (Box moov, const Amendments *amendments)
{
  Box header = box_find (moov, "mvhd"), track;
  guint size = box_time_size (header), n = 0;
  guint64 duration = 0;

  set_dates (header, amendments->date);
  while (box_next (&moov, &track)) {
    set_dates (box_find (track, "tkhd"), amendments->date);
    set_dates (box_find (track, "mdia/mdhd"), amendments->date);

    if (box_is (iso_get_description (track), "tmcd")) {
      stretch_time_code (track);
    } else if (box_is (track, "trak") && n < amendments->tracks->len) {
      const TrackAmendment *amendment = &g_array_index (amendments->tracks, TrackAmendment, n++);
      guint64 trimmed = trim (track, amendment, box_read_after_dates (header));

      duration = MAX (duration, trimmed);
      if (amendment->source.start)
        copy_role (box_find (track, "tkhd"), box_find (amendment->source, "tkhd"));
      else if (amendment->is_optional)
        box_write (box_find (track, "tkhd"), 1, 3,
            box_read (box_find (track, "tkhd"), 1, 3) & ~TRACK_ENABLED);
    }
  }
  box_write (header, 8 + 2 * size, size, duration);
}

static void
append_children (GByteArray *bytes, Box parent, gboolean user_data)
{
  Box child;

  while (box_next (&parent, &child)) {
    if ((box_is (child, "udta") || box_is (child, "meta")) == user_data && !child.cut_short)
      g_byte_array_append (bytes, child.start, child.data + child.size - child.start);
  }
}

gboolean
amend_movie (const gchar *path, const Amendments *amendments, GError **error)
{
  g_autoptr (Input) movie = input_open (path);
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileIOStream) stream = NULL;
  goffset offset = movie->moov.start - movie->file.data;
  Box moov;

  if (!movie->moov.start || movie->cut_short) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "The muxer left it unfinished");
    return FALSE;
  }

  g_byte_array_append (bytes, (const guint8 *) "\0\0\0\0moov", 8);
  append_children (bytes, movie->moov, FALSE);
  append_children (bytes, amendments->user_data.start ? amendments->user_data : movie->moov, TRUE);
  moov = (Box){ bytes->data, bytes->len };
  box_write (moov, 0, 4, bytes->len);
  amend_headers (box_skip (moov, 8), amendments);

  /* The moov comes after the samples, so none of them moves. */
  stream = g_file_open_readwrite (file, NULL, error);
  return stream && g_seekable_truncate (G_SEEKABLE (stream), offset, NULL, error) &&
      g_seekable_seek (G_SEEKABLE (stream), offset, G_SEEK_SET, NULL, error) &&
      g_output_stream_write_all (g_io_stream_get_output_stream (G_IO_STREAM (stream)), bytes->data,
          bytes->len, NULL, NULL, error) &&
      g_io_stream_close (G_IO_STREAM (stream), NULL, error);
}
