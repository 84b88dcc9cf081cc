/* One frame under each of several values, in one labelled picture. */

#include <math.h>

#include "cli/job.h"
#include "pictures/pictures.h"

#define MAX_CELLS 64
#define GAP 4
/* Other settings with commas are text, or values at times. */
#define LIST "(?!regions=|kernel.taps=)[\\w-]+=[^@]*,[^@]*"

/* Cuts each list in @words down to its value for the cell @index, and names those in @label.
 * Returns the number of cells, or 0 unless there are one or two lists. */
static guint
choose_values (gchar **words, guint index, GString *label, guint *across)
{
  guint n_cells = 1, n_lists = 0;

  for (gchar **word = words; *word; word++) {
    if (!matches (*word, LIST))
      continue;
    g_autofree gchar *list = *word;
    gint name_length = strcspn (list, "=") + 1;
    g_auto (GStrv) values = g_strsplit (list + name_length, ",", MAX_CELLS + 1);
    guint n = g_strv_length (values);

    *word = g_strdup_printf ("%.*s%s", name_length, list, g_strstrip (values[index / n_cells % n]));
    g_string_append_printf (label, "%s  ", *word);
    if (++n_lists > 2)
      return 0;
    *across = n_lists == 1 ? (guint) ceil (sqrt (n)) : n_cells;
    n_cells *= n;
  }
  return n_lists ? n_cells : 0;
}

/* @frame as viewers show it, under @label. */
static VipsImage *
draw_cell (AVFrame *frame, const gchar *label, GError **error)
{
  g_autoptr (AVFrame) model = model_new (frame, AV_PIX_FMT_RGB24);
  g_autofree gchar *valid = g_utf8_make_valid (label, -1), *text = g_markup_escape_text (valid, -1);
  g_autoptr (VipsImage) image = NULL, title = NULL, cell = NULL;
  gint width = model->width = frame_get_shown_width (frame), dots = MAX (width / 4, 72);
  Graph graph = { 0 };
  const void *profile;

  model_set_srgb (model, FALSE);
  gboolean ok = frame_convert (frame, model, FALSE, &graph, error);
  graph_clear (&graph);
  if (!ok)
    return NULL;

  gsize row = (gsize) width * 3, size = row * frame->height;
  guint8 *pixels = g_malloc (size);
  av_image_copy_plane (pixels, row, frame->data[0], frame->linesize[0], row, frame->height);
  image = vips_image_new_from_memory (pixels, size, width, frame->height, 3, VIPS_FORMAT_UCHAR);
  g_object_set_data_full (G_OBJECT (image), "pixels", pixels, g_free);
  ok = !vips_text (&title, text, "dpi", dots, "width", width, NULL) &&
      APPLY (title, vips_gravity, VIPS_COMPASS_DIRECTION_CENTRE, MAX (width, title->Xsize),
          MAX (title->Ysize, dots / 4), NULL) &&
      !vips_join (title, image, &cell, VIPS_DIRECTION_VERTICAL, "expand", TRUE, NULL);
  /* A photograph's profile says what its codes mean. That of a grey one does not suit RGB. */
  VipsImage *header = FRAME_HEADER (frame);
  if (ok && HAS_FIELD (header, VIPS_META_ICC_NAME) && header->Bands > 2 &&
      !vips_image_get_blob (header, VIPS_META_ICC_NAME, &profile, &size))
    vips_image_set_blob_copy (cell, VIPS_META_ICC_NAME, profile, size);
  return vips_ok (!ok, error) ? g_steal_pointer (&cell) : NULL;
}

gboolean
sheet_write (const Options *options, const Request *request, GError **error)
{
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (VipsImage) sheet = NULL;
  Output output = { request, .name = options->output };
  guint across = 1;

  pictures_init ();
  progress.first_frame = g_get_monotonic_time ();
  for (guint n_cells = 1; cells->len < n_cells; progress.activity++) {
    g_auto (GStrv) words = g_strdupv (options->chain);
    g_autoptr (GString) label = g_string_new (NULL);

    n_cells = choose_values (words, cells->len, label, &across);
    if (n_cells < 2 || n_cells > MAX_CELLS || request->type & FILE_BY_FFMPEG)
      return fail_usage (error,
          "--sheet needs a .png, .jpg, .tif or .webp, and one or two lists that make up to %d "
          "cells, as in: gst-cufft deblur in.jpg try.png --sheet radius=6,8,10,12",
          MAX_CELLS);
    g_autoptr (GPtrArray) steps = steps_parse (words, error);
    g_autoptr (Source) chain =
        steps ? chain_open (steps, *options->inputs, *request, FALSE, error) : NULL;
    g_autoptr (AVFrame) frame = chain ? chain->read (chain, error) : NULL;
    VipsImage *cell =
        frame && chain_finish (steps, chain, frame->pts + FRAME_DURATION (frame), error)
        ? draw_cell (frame, label->str, error)
        : NULL;
    if (!cell)
      return FALSE;
    g_ptr_array_add (cells, cell);
    progress.frames++;
    progress.fraction = (gdouble) cells->len / n_cells;
  }
  if (!(output.path = staging_add (output.name, request, error)))
    return FALSE;
  gboolean ok = !vips_arrayjoin ((VipsImage **) cells->pdata, &sheet, cells->len, "across", across,
                    "shim", GAP, NULL) &&
      APPLY (sheet, vips_copy, "interpretation", VIPS_INTERPRETATION_sRGB, NULL) &&
      !picture_save (sheet, NULL, &output);
  return (vips_ok (!ok, error) || blame (error, "write", output.name)) &&
      metadata_copy (&output, error);
}
