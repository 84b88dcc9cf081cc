/* Makes one frame of two. */

#include <math.h>

#include "media/frames.h"

void
frame_paste (AVFrame *canvas, const AVFrame *frame, gint x, gint y)
{
  av_must (av_frame_make_writable (canvas));
  g_autoptr (AVFrame) part = av_need (av_frame_clone (canvas));
  part->crop_left = x;
  part->crop_top = y;
  av_must (av_frame_apply_cropping (part, AV_FRAME_CROP_UNALIGNED));
  av_must (av_frame_copy (part, frame));
}

void
frame_blend (AVFrame *frame, const AVFrame *other, gfloat share)
{
  gint size = (FORMAT_DEPTH (frame->format) + 7) / 8;

  av_must (av_frame_make_writable (frame));
  for (gint i = 0; i < av_pix_fmt_count_planes (frame->format); i++) {
    gint halvings = i == 1 || i == 2 ? av_pix_fmt_desc_get (frame->format)->log2_chroma_h : 0;
    gsize bytes = av_image_get_linesize (frame->format, frame->width, i);

    for (gssize y = 0; y < AV_CEIL_RSHIFT (frame->height, halvings); y++) {
      void *to = frame->data[i] + y * frame->linesize[i];
      const void *from = other->data[i] + y * other->linesize[i];

#define MIX(Type) (((Type *) to)[x] * (1 - share) + ((const Type *) from)[x] * share)
      for (gsize x = 0; size == 4 && x < bytes / 4; x++)
        ((gfloat *) to)[x] = MIX (gfloat);
      for (gsize x = 0; size == 2 && x < bytes / 2; x++)
        ((guint16 *) to)[x] = lrintf (MIX (guint16));
      for (gsize x = 0; size == 1 && x < bytes; x++)
        ((guint8 *) to)[x] = lrintf (MIX (guint8));
    }
  }
}

void
frame_plan_backdrop (AVFrame *frame, AVFrame *model, gdouble aspect)
{
  gdouble wider = aspect * model->height / frame_get_shown_width (model);

  /* Encoders want even sizes, and a crop must not split chroma samples or swap fields. */
  if (wider > 1) {
    model->width = MAX (model->width, 2 * lround (model->width * wider / 2));
    frame->crop_top = frame->crop_bottom = (gint) (frame->height * (1 - 1 / wider) / 2) & ~3;
  } else {
    model->height = MAX (model->height, 2 * lround (model->height / wider / 2));
    frame->crop_left = frame->crop_right = (gint) (frame->width * (1 - wider) / 2) & ~1;
  }
  av_must (av_frame_apply_cropping (frame, AV_FRAME_CROP_UNALIGNED));
}
