#include "lib/jobs/region/private.h"

/* In codes: more than float32 loses of a 16-bit one. */
#define CODE_SLACK 0.01f

/* What the host takes to compare two patches, in microseconds. */
#define COMPARISON_TIME 0.003

/* An atlas of this many times its patches' area starts again. */
#define ROOMY_RATIO 3

static gfloat
outside_code (const GcfFormat *format, gint index, gfloat border_value)
{
  const GcfComponent *component = &format->components[index];

  if (index == GCF_COMPONENT_EXTRA)
    return (gfloat) format->max_code;
  return component->black +
      (index > 0 && format->model == GCF_MODEL_YUV ? 0 : border_value * component->range);
}

GcfMoveArguments
gcf_move_arguments (const GcfLayout *layout, gfloat border_value)
{
  GcfMoveArguments arguments = { layout->format, layout->border, layout->n_fields };

  for (gint i = 0; i < GCF_MAX_COMPONENTS; i++)
    arguments.outside[i] = outside_code (&layout->format, i, border_value);
  return arguments;
}

/* Whether codes can stand for all that @atlas reads past the frame's edges. They cannot for a
 * constant between two codes, or where the border rule would part the pixels of a chroma sample. */
static gboolean
can_gather (
    const GcfAtlas *atlas, const GcfRegions *regions, const GcfLayout *layout, gfloat border_value)
{
  const GcfFormat *format = &layout->format;
  const gfloat code = outside_code (format, 0, border_value);
  const gboolean between_codes = layout->border == GCF_BORDER_CONSTANT &&
      format->type != GCF_SAMPLE_F32 && fabsf (code - rintf (code)) > CODE_SLACK;
  const gboolean parts_chroma = layout->to_rgb && regions->grain_x > 1 &&
      (layout->border == GCF_BORDER_MIRROR || format->width % regions->grain_x != 0 ||
          format->height % regions->grain_y != 0);

  for (guint i = 0; (between_codes || parts_chroma) && i < atlas->patches->len; i++) {
    const GcfRect read =
        gcf_atlas_add_halo (atlas, g_array_index (atlas->patches, GcfPatch, i).wanted);

    if (read.x < 0 || read.y < 0 || read.x + read.width > format->width ||
        read.y + read.height > format->height)
      return FALSE;
  }
  return !format->interlaced || layout->n_fields > 1;
}

static GcfRect
unite (GcfRect a, GcfRect b)
{
  const gint x = MIN (a.x, b.x), y = MIN (a.y, b.y);

  return (GcfRect){ x, y, MAX (a.x + a.width, b.x + b.width) - x,
    MAX (a.y + a.height, b.y + b.height) - y };
}

static gint64
count_read (const GcfAtlas *atlas, GcfRect wanted)
{
  return (gint64) (wanted.width + atlas->halo_x.before + atlas->halo_x.after) *
      (wanted.height + atlas->halo_y.before + atlas->halo_y.after);
}

/* Adds the cells of @reach, which swallow each patch that it costs no more to share a halo with.
 * Returns what that adds to the area. */
static gint64
add_patch (GcfAtlas *atlas, GcfRect reach)
{
  const gint x = reach.x / GCF_CELL * GCF_CELL, y = reach.y / GCF_CELL * GCF_CELL;
  GcfPatch patch = { { x, y, round_up (reach.x + reach.width, GCF_CELL) - x,
      round_up (reach.y + reach.height, GCF_CELL) - y } };
  gint64 swallowed = 0;

  for (guint i = 0; i < atlas->patches->len;) {
    const GcfRect other = g_array_index (atlas->patches, GcfPatch, i).wanted;

    if (count_read (atlas, unite (patch.wanted, other)) >
        count_read (atlas, patch.wanted) + count_read (atlas, other)) {
      i++;
      continue;
    }
    patch.wanted = unite (patch.wanted, other);
    swallowed += count_read (atlas, other);
    g_array_remove_index_fast (atlas->patches, i);
    i = 0;
  }
  g_array_append_val (atlas->patches, patch);
  return count_read (atlas, patch.wanted) - swallowed;
}

static gint
compare_heights (gconstpointer a, gconstpointer b)
{
  return ((const GcfPatch *) b)->wanted.height - ((const GcfPatch *) a)->wanted.height;
}

/* Takes the smallest size that holds the patches and is no smaller than the last on either side, so
 * that sizes cannot take turns. */
static gboolean
grow (GcfAtlas *atlas, gdouble most_area)
{
  const gint last_width = atlas->width, last_height = atlas->height;
  gint widest = last_width;
  gboolean found = FALSE;

  for (guint i = 0; i < atlas->patches->len; i++)
    widest = MAX (widest,
        gcf_atlas_add_halo (atlas, g_array_index (atlas->patches, GcfPatch, i).wanted).width);

  for (gint width = gcf_atlas_round_side (widest); width <= GCF_MAX_FRAME_SIDE;
       width = gcf_atlas_round_side (width + 1)) {
    const gint height = gcf_atlas_round_side (MAX (gcf_atlas_shelve (atlas, width), last_height));

    /* Routes waste less on an atlas that is about square. */
    const gdouble weighed = (gdouble) width * height + 2 * GCF_CELL * (width + height);

    if (height <= GCF_MAX_FRAME_SIDE && weighed <= most_area) {
      atlas->width = width;
      atlas->height = height;
      most_area = weighed;
      found = TRUE;
    }
    if (height == last_height)
      break;
  }
  if (found)
    gcf_atlas_shelve (atlas, atlas->width);
  else
    atlas->width = atlas->height = 0;
  return found;
}

gboolean
gcf_atlas_arrange (GcfAtlas *atlas, const GcfRegions *regions, const GcfLayout *layout,
    gfloat border_value, gdouble most_area, gdouble most_time)
{
  gint64 area = 0;
  GcfRect reach;

  g_array_set_size (atlas->patches, 0);
  for (gint i = 0; i < regions->count; i++) {
    if (gcf_regions_find_reach (regions, i, &layout->format, &reach))
      area += add_patch (atlas, reach);
    if ((gdouble) area > most_area ||
        COMPARISON_TIME * regions->count * atlas->patches->len > 2 * most_time)
      return FALSE;
  }

  g_array_sort (atlas->patches, compare_heights);
  if ((gint64) atlas->width * atlas->height > ROOMY_RATIO * area)
    atlas->width = atlas->height = 0;

  /* Where growing fails, a fresh start may not. */
  const gboolean has_size = atlas->width > 0;
  return can_gather (atlas, regions, layout, border_value) &&
      ((has_size && grow (atlas, most_area)) || grow (atlas, most_area));
}

GcfCorner
gcf_atlas_find_shift (const GcfAtlas *atlas, GcfRect reach)
{
  const GcfPatch *patch = (const GcfPatch *) atlas->patches->data;

  while (count_read (atlas, unite (patch->wanted, reach)) > count_read (atlas, patch->wanted))
    patch++;

  const GcfPiece back = gcf_atlas_locate (atlas, patch);
  return (GcfCorner){ (gint16) back.shift_x, (gint16) back.shift_y };
}
