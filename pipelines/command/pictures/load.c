#include "pictures/pictures.h"

#define IS(self, format) g_str_equal ((self)->loader, format "load")

typedef struct {
  Source parent;
  AVFrame *colours;
  const gchar *loader, *fail_on;
  gchar *contents; /* or NULL */
  gsize size;
  VipsImage *image; /* its pages one below another, read as they are needed */
  gint page;
  gint64 time; /* of that page, from --start */
} Picture;

const enum AVPixelFormat picture_formats[5][3] = {
  [1] = { AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16, AV_PIX_FMT_GRAYF32 },
  [3] = { AV_PIX_FMT_RGB24, AV_PIX_FMT_RGB48, AV_PIX_FMT_GBRPF32 },
  [4] = { AV_PIX_FMT_RGBA, AV_PIX_FMT_RGBA64, AV_PIX_FMT_GBRAPF32 },
};

gboolean
vips_ok (gint result, GError **error)
{
  g_autofree gchar *cause = vips_error_buffer_copy ();

  return result == 0 || fail (error, "%s.", g_strdelimit (g_strchomp (cause), "\n", ' '));
}

gboolean
replace_image (VipsImage **image, VipsImage *result)
{
  g_object_unref (*image);
  return (*image = result) != NULL;
}

static void
picture_clear (Picture *self)
{
  g_clear_object (&self->image);
  g_free (self->contents);
  av_frame_free (&self->colours);
}

static gboolean
load (Picture *self, gboolean all_pages, GError **error)
{
  g_autofree gchar *options =
      g_strdup_printf ("access=sequential,fail-on=%s%s", self->fail_on, all_pages ? ",n=-1" : "");
  VipsSource *file = self->contents ? vips_source_new_from_memory (self->contents, self->size)
                                    : vips_source_new_from_file (self->parent.path);

  g_clear_object (&self->image);
  self->image = file ? vips_image_new_from_source (file, options, NULL) : NULL;
  g_clear_object (&file);
  return vips_ok (!self->image, error);
}

/* The format in which FFmpeg decodes the picture, if it finds no fault. */
static enum AVPixelFormat
ask_ffmpeg (const gchar *path)
{
  Request request = { REQUEST_DEFAULTS, .software = TRUE };
  g_autoptr (GError) fault = NULL;
  g_autoptr (Source) source = video_open (path, &request, &fault);

  return source ? source->demuxer->video->codecpar->format : AV_PIX_FMT_NONE;
}

/* Viewers pass over one that does not fit, such as RGB's on a grey picture. */
static gboolean
has_profile (VipsImage *image)
{
  const void *profile;
  gsize size;

  return HAS_FIELD (image, VIPS_META_ICC_NAME) &&
      vips_image_get_blob (image, VIPS_META_ICC_NAME, &profile, &size) == 0 &&
      vips_icc_is_compatible_profile (image, profile, size);
}

/* The present page, upright and in memory. What is not 8-bit or 16-bit codes becomes floats. */
static VipsImage *
read_page (Picture *self, GError **error)
{
  VipsImage *in = self->image;
  g_autoptr (VipsImage) page = g_object_ref (in);
  gint height = vips_image_get_page_height (in), bits = 8 * VIPS_IMAGE_SIZEOF_ELEMENT (in);
  gboolean is_codes = in->BandFmt == VIPS_FORMAT_UCHAR || in->BandFmt == VIPS_FORMAT_USHORT;
  gboolean ok = APPLY (page, vips_crop, 0, self->page * height, in->Xsize, height, NULL) &&
      replace_image (&page, vips_image_copy_memory (page)) && APPLY (page, vips_autorot, NULL);

  if (is_codes && self->parent.request.type & FILE_BY_FFMPEG && has_profile (in))
    ok = ok && APPLY (page, vips_icc_transform, "srgb", "embedded", TRUE, "depth", bits, NULL);
  /* FFmpeg would round grey with alpha on its way to RGBA. */
  if (ok && page->Bands == 2)
    ok = APPLY (page, vips_colourspace,
        bits == 8 ? VIPS_INTERPRETATION_sRGB : VIPS_INTERPRETATION_RGB16, NULL);
  if (!is_codes)
    ok = ok && APPLY (page, vips_linear1, 1 / WHITE_OF (in->BandFmt), 0, NULL) &&
        (in->Bands < 4 || APPLY (page, vips_premultiply, "max_alpha", 1.0, NULL)) &&
        APPLY (page, vips_cast_float, NULL);
  ok = ok && replace_image (&page, vips_image_copy_memory (page));
  return vips_ok (!ok, error) ? g_steal_pointer (&page) : NULL;
}

/* Tries again what libvips gave up on. libjpeg warns of harmless oddities as it does of damage. */
static gboolean
reload (Picture *self, const gchar *cause, GError **error)
{
  if (matches (cause, ".*(memory|samples out of range).*"))
    return fail (error, "Cannot read '%s': %s", self->parent.path, cause);
  if (!(IS (self, "jpeg") && ask_ffmpeg (self->parent.path) != AV_PIX_FMT_NONE) &&
      !allow_loss (&self->parent.request, salvage, error, "'%s' is damaged or cut short: %s",
          self->parent.path, cause))
    return FALSE;
  self->fail_on = self->parent.request.salvage ? "none" : "truncated";
  return load (self, self->parent.is_animation, error) || blame (error, "read", self->parent.path);
}

static void
unref_image (void *image, guint8 *data)
{
  g_object_unref (image);
}

static AVFrame *
new_frame (Picture *self, VipsImage *page)
{
  AVFrame *frame = av_need (av_frame_alloc ());

  av_must (av_frame_copy_props (frame, self->colours));
  frame->format = picture_formats[page->Bands][VIPS_IMAGE_SIZEOF_ELEMENT (page) / 2];
  frame->width = page->Xsize;
  frame->height = page->Ysize;
  frame->opaque = GINT_TO_POINTER (frame->format);
  av_must (av_dict_set (&frame->metadata, "file", self->parent.path, 0));
  frame->opaque_ref = av_need (
      av_buffer_create ((guint8 *) self->image, 0, unref_image, g_object_ref (self->image), 0));
  if (page->BandFmt == VIPS_FORMAT_FLOAT) {
    frame->color_trc =
        vips_band_format_isint (self->image->BandFmt) ? frame->color_trc : AVCOL_TRC_LINEAR;
    floats_unpack (frame, 0, page->Bands, page->data);
    return frame;
  }
  frame->data[0] = page->data;
  frame->linesize[0] = VIPS_IMAGE_SIZEOF_LINE (page);
  frame->buf[0] = av_need (av_buffer_create (page->data, VIPS_IMAGE_SIZEOF_IMAGE (page),
      unref_image, g_object_ref (page), AV_BUFFER_FLAG_READONLY));
  return frame;
}

static gint64
get_delay (Picture *self, gint page)
{
  gint *delays, n = 0;

  if (!HAS_FIELD (self->image, "delay") ||
      vips_image_get_array_int (self->image, "delay", &delays, &n) != 0 || page >= n)
    return av_rescale_q (1, av_inv_q (self->parent.request.rate), NANOSECONDS);
  /* As in browsers. */
  return (delays[page] > 10 ? delays[page] : 100) * MILLISECOND;
}

static AVFrame *
picture_read (Source *source, GError **error)
{
  Picture *self = (Picture *) source;
  gint n_pages = self->image->Ysize / vips_image_get_page_height (self->image);
  gint64 duration = source->request.duration;
  g_autoptr (GError) fault = NULL;

  /* A microsecond allows for rounding. */
  for (; self->page < n_pages && self->time < -1000 &&
       self->time + get_delay (self, self->page) <
           (self->page + 1 < n_pages ? MIN (MAX_BLANK, duration) : 1000);
       self->page++)
    self->time += get_delay (self, self->page);
  if (self->page == n_pages || self->time >= duration - 1000)
    return NULL;

  g_autoptr (VipsImage) page = read_page (self, &fault);
  if (!page && !(reload (self, fault->message, error) && (page = read_page (self, error))))
    return NULL;
  AVFrame *frame = new_frame (self, page);
  frame->best_effort_timestamp = self->time;
  frame->pts = MAX (self->time, 0);
  self->time += get_delay (self, self->page);
  FRAME_DURATION (frame) = self->time - frame->pts;
  source->is_at_end = ++self->page == n_pages;
  return frame;
}

static gboolean
load_all (Picture *self, GError **error)
{
  g_autoptr (GError) fault = NULL;

  /* libvips would map these, and die if they were cut short meanwhile. */
  if ((IS (self, "webp") || IS (self, "gif")) &&
      !g_file_get_contents (self->parent.path, &self->contents, &self->size, error))
    return FALSE;
  /* No library notices that a GIF lacks its last byte, which is a semicolon or padding. */
  if (self->contents && IS (self, "gif") && !strchr (";\n", self->contents[self->size - 1]) &&
      !allow_loss (&self->parent.request, salvage, error, "'%s' is cut short.", self->parent.path))
    return FALSE;
  self->fail_on = IS (self, "jpeg") ? "warning" : "error";
  if (!load (self, FALSE, &fault) && !reload (self, fault->message, error))
    return FALSE;
  if (vips_image_get_n_pages (self->image) == 1)
    return TRUE;
  self->parent.is_animation = !IS (self, "heif") && load (self, TRUE, NULL);
  return self->parent.is_animation ||
      (allow_loss (&self->parent.request, drop, error,
           "'%s' holds further pictures, unlike the first.", self->parent.path) &&
          load (self, FALSE, error));
}

static gboolean
describe (Picture *self, GError **error)
{
  VipsImage *image = self->image;
  Source *info = &self->parent;
  const gchar *space = vips_enum_nick (VIPS_TYPE_INTERPRETATION, image->Type);

  if (image->Xsize > MAX_SIDE || vips_image_get_page_height (image) > MAX_SIDE)
    return fail (error, "'%s' is past the limit of %d pixels a side.", self->parent.path, MAX_SIDE);
  if (matches (space, "cmyk|lab.?|xyz|fourier") || image->Bands > 4 ||
      (image->Bands == 2 && VIPS_IMAGE_SIZEOF_ELEMENT (image) > 2))
    return fail (error, "'%s' has CMYK, Lab or other channels. Save it as RGB.", self->parent.path);
  self->time = info->is_animation ? -info->start : 0;
  /* The highest, or else a player that goes by the rate would skip frames. */
  gint64 shortest = get_delay (self, 0);
  for (gint page = 1; page < vips_image_get_n_pages (image); page++)
    shortest = MIN (shortest, get_delay (self, page));
  info->rate = HAS_FIELD (image, "delay") ? (AVRational){ 1000, shortest / MILLISECOND }
                                          : info->request.rate;
  info->time_base = HAS_FIELD (image, "delay") ? (AVRational){ 1, 1000 } : av_inv_q (info->rate);
  if (IS (self, "webp") && ask_ffmpeg (self->parent.path) == AV_PIX_FMT_ARGB)
    vips_image_set_int (image, "lossless", TRUE);
  return !HAS_FIELD (image, "loop") ||
      vips_ok (vips_image_get_int (image, "loop", &info->plays), error);
}

Source *
picture_open (const gchar *path, const gchar *loader, AVFrame *colours, const Request *request,
    GError **error)
{
  Picture *self = g_new (Picture, 1);
  g_autoptr (Source) result = &self->parent;

  *self =
      (Picture){ { picture_read, (GDestroyNotify) picture_clear, path, *request, request->start },
        colours, loader };
  return load_all (self, error) && describe (self, error) ? g_steal_pointer (&result) : NULL;
}
