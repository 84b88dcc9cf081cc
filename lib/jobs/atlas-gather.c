#include "lib/jobs/atlas-gather.h"

#include "lib/bounds.h"

/* A device wants many teams, and a processor long rows. */
#define WIDEST_ON_DEVICE 512

/* These go sample by sample. */
#define WIDEST_EXTENSION (2 * GCF_CELL)

/* In codes: more than float32 loses of a 16-bit one. */
#define CODE_SLACK 0.01f

gint
gcf_widest_move (GcfEngine *engine)
{
  return gcf_engine_get_backend (engine)->funcs->bus ? WIDEST_ON_DEVICE : GCF_MAX_FRAME_SIDE;
}

/* Moves one row of cells, from the column @left to before @right. @origin says where the source's
 * corner would be in the target. */
static void
add_moves (
    GArray *moves, GcfMoveKind kind, gint widest, GcfRect origin, gint left, gint right, gint y)
{
  for (gint x = left; x < right; x += widest) {
    const GcfMove move = {
      .to = { origin.x + x, origin.y + y },
      .from = kind == GCF_MOVE_CLEAR ? (GcfCorner){ 0 } : (GcfCorner){ x, y },
      .width = MIN (widest, right - x),
      .height = GCF_CELL,
      .kind = kind,
    };

    g_array_append_val (moves, move);
  }
}

static void
add_patch (GArray *moves, const GcfPatch *patch, const GcfFormat *format, gint widest)
{
  const GcfRect read = patch->read, origin = { patch->x - read.x, patch->y - read.y };
  const gint right = read.x + read.width;

  for (gint y = read.y; y < read.y + read.height; y += GCF_CELL) {
    const gboolean crosses_frame = y >= 0 && y + GCF_CELL <= format->height;
    const gint enters = crosses_frame ? MAX (read.x, 0) : right;
    const gint leaves = CLAMP (format->width / GCF_CELL * GCF_CELL, enters, right);

    add_moves (moves, GCF_MOVE_EXTEND, WIDEST_EXTENSION, origin, read.x, enters, y);
    add_moves (moves, GCF_MOVE_COPY, widest, origin, enters, leaves, y);
    add_moves (moves, GCF_MOVE_EXTEND, WIDEST_EXTENSION, origin, leaves, right, y);
  }
}

void
gcf_atlas_list_moves (const GcfAtlas *atlas, const GcfFormat *format, gint widest, GArray *moves)
{
  for (guint i = 0; i < atlas->patches->len; i++)
    add_patch (moves, &g_array_index (atlas->patches, GcfPatch, i), format, widest);

  /* What was left there would reach the results by way of a transform's rounding. */
  for (guint i = 0; i < atlas->gaps->len; i++) {
    const GcfRect gap = g_array_index (atlas->gaps, GcfRect, i);

    for (gint y = 0; y < gap.height; y += GCF_CELL)
      add_moves (moves, GCF_MOVE_CLEAR, widest, gap, 0, gap.width, y);
  }
}

static gfloat
outside_code (const GcfFormat *format, gint index, gfloat border_value)
{
  const GcfComponent *component = &format->components[index];

  if (index == GCF_COMPONENT_EXTRA)
    return (gfloat) format->max_code;
  return component->black +
      (index > 0 && format->model == GCF_MODEL_YUV ? 0 : border_value * component->range);
}

static gboolean
has_border_in_codes (const GcfLayout *layout, gfloat border_value)
{
  const GcfFormat *format = &layout->format;
  const gfloat code = outside_code (format, 0, border_value);

  if (layout->border == GCF_BORDER_CONSTANT && format->type != GCF_SAMPLE_F32 &&
      fabsf (code - rintf (code)) > CODE_SLACK)
    return FALSE;
  return !layout->to_rgb || gcf_layout_grain_x (layout) == 1 ||
      (layout->border != GCF_BORDER_MIRROR && format->width % gcf_layout_grain_x (layout) == 0 &&
          format->height % gcf_layout_grain_y (layout) == 0);
}

gboolean
gcf_atlas_can_gather (const GcfAtlas *atlas, const GcfLayout *layout, gfloat border_value)
{
  if (layout->format.interlaced && layout->n_fields == 1)
    return FALSE;
  for (guint i = 0; i < atlas->patches->len; i++) {
    const GcfRect read = g_array_index (atlas->patches, GcfPatch, i).read;

    if (read.x < 0 || read.y < 0 || read.x + read.width > layout->format.width ||
        read.y + read.height > layout->format.height)
      return has_border_in_codes (layout, border_value);
  }
  return TRUE;
}

GcfArguments
gcf_move_arguments (const GcfLayout *layout, gfloat border_value)
{
  GcfArguments arguments = { .move = { layout->format, layout->border, layout->n_fields } };

  for (gint i = 0; i < GCF_MAX_COMPONENTS; i++)
    arguments.move.outside[i] = outside_code (&layout->format, i, border_value);
  return arguments;
}
