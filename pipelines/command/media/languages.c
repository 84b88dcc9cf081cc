/* FFmpeg writes the languages of a .mov only as the Macintosh's codes, and drops those that have
 * none. The format also has MP4's form, of three letters. */

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <libavutil/intreadwrite.h>
#include <unistd.h>

#include "media/video.h"

#define NO_LANGUAGE 0x7fff

/* FFmpeg's names for these codes are not those of ISO 639-2. */
static const gchar *const misnamed[][2] = { { "sve", "swe" }, { "iri", "gle" }, { "hr ", "hrv" },
  { "sr ", "srp" }, { "fo ", "fao" }, { "pa ", "pan" } };

void
languages_correct (Track *track)
{
  for (guint i = 0; i < G_N_ELEMENTS (misnamed); i++) {
    if (IS_MP4 (track->output->source->demuxer->file->iformat) &&
        g_str_equal (tag_get (track->in->metadata, "language"), misnamed[i][0]))
      av_must (av_dict_set (&track->out->metadata, "language", misnamed[i][1], 0));
  }
}

/* Tracks count from 1, and those of chapters and time codes follow the streams. */
static guint16
find_code (const AVFormatContext *file, guint32 track)
{
  const gchar *name =
      track - 1 < file->nb_streams ? tag_get (file->streams[track - 1]->metadata, "language") : "";

  if (!matches (name, "(?!und)[a-z]{3}"))
    return NO_LANGUAGE;
  return (name[0] & 31) << 10 | (name[1] & 31) << 5 | (name[2] & 31);
}

/* Enters the boxes that lead to each track's two headers, and steps over all others. */
static gboolean
fill_in_codes (const AVFormatContext *file, gint descriptor)
{
  guint8 box[44];
  guint32 track = 0;
  gssize n_read;

  for (off_t at = 0; (n_read = pread (descriptor, box, sizeof box, at)) == sizeof box;) {
    const gchar *type = (const gchar *) box + 4;
    const gboolean has_long_times = box[8] == 1;
    const gint field = has_long_times ? 40 : 28;

    if (!memcmp (type, "tkhd", 4))
      track = AV_RB32 (box + (has_long_times ? 28 : 20));
    if (!memcmp (type, "mdhd", 4) && AV_RB16 (box + field) == NO_LANGUAGE) {
      const guint16 code = GUINT16_TO_BE (find_code (file, track));

      if (pwrite (descriptor, &code, sizeof code, at + field) != sizeof code)
        return FALSE;
    }
    if (!memcmp (type, "moov", 4) || !memcmp (type, "trak", 4) || !memcmp (type, "mdia", 4))
      at += 8;
    else
      at += (off_t) MAX (AV_RB32 (box) == 1 ? AV_RB64 (box + 8) : AV_RB32 (box), 8);
  }
  return n_read >= 0;
}

gboolean
languages_complete_mov (const AVFormatContext *file, const gchar *path, GError **error)
{
  const gint descriptor = open (path, O_RDWR | O_CLOEXEC);

  if (descriptor < 0)
    return av_ok (AVERROR (errno), error);

  const gboolean ok = fill_in_codes (file, descriptor) || av_ok (AVERROR (errno), error);
  return g_close (descriptor, ok ? error : NULL) && ok;
}
