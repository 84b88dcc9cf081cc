#include "lib/jobs/patches/atlas.h"

#define LEAST_SIDE (4 * GCF_CELL)

GcfRect
gcf_atlas_add_halo (const GcfAtlas *atlas, GcfRect wanted)
{
  const GcfSpan x = atlas->halo_x, y = atlas->halo_y;

  return (GcfRect){ wanted.x - x.before, wanted.y - y.before, wanted.width + x.before + x.after,
    wanted.height + y.before + y.after };
}

GcfPiece
gcf_atlas_locate (const GcfAtlas *atlas, const GcfPatch *patch)
{
  const GcfRect read = gcf_atlas_add_halo (atlas, patch->wanted);

  return (GcfPiece){ patch->wanted, patch->x - read.x, patch->y - read.y };
}

static void
cut_patch (GArray *patches, guint index, gint width)
{
  GcfPatch *patch = &g_array_index (patches, GcfPatch, index), rest = *patch;

  patch->wanted.width = width;
  rest.wanted.x += width;
  rest.wanted.width -= width;
  g_array_insert_val (patches, index + 1, rest);
}

gint
gcf_atlas_shelve (GcfAtlas *atlas, gint width)
{
  const gint halos = atlas->halo_x.before + atlas->halo_x.after;
  gint x = width, top = 0, bottom = 0;

  for (guint i = 0; i < atlas->patches->len; i++) {
    GcfPatch *patch = &g_array_index (atlas->patches, GcfPatch, i);
    const GcfRect read = gcf_atlas_add_halo (atlas, patch->wanted);

    if (x + (atlas->may_cut ? halos + GCF_CELL : read.width) > width) {
      x = 0;
      top = bottom;
      bottom += read.height;
    }
    patch->x = x;
    patch->y = top;
    if (x + read.width > width)
      cut_patch (atlas->patches, i, width - x - halos);
    x += read.width;
  }
  return bottom;
}

/* 8 to 15 times a power of two. */
gint
gcf_atlas_round_side (gint least)
{
  const gint side = MAX (least, LEAST_SIDE);

  return round_up (side, MAX (1 << (g_bit_storage (side) - 4), GCF_CELL));
}

void
gcf_piece_cut (GcfPiece whole, gint width, gint height, GArray *pieces)
{
  const GcfRect rect = whole.rect;

  for (gint y = rect.y; y < rect.y + rect.height; y += height) {
    for (gint x = rect.x; x < rect.x + rect.width; x += width) {
      whole.rect = gcf_rect_intersect (rect, (GcfRect){ x, y, width, height });
      g_array_append_val (pieces, whole);
    }
  }
}

/* What was left in a gap would reach the results by way of a transform's rounding. */
static GcfPiece
gap_between (gint left, gint top, gint right, gint bottom)
{
  return (GcfPiece){ { left, top, right - left, bottom - top }, .idle = TRUE };
}

void
gcf_atlas_list_pieces (const GcfAtlas *atlas, gint width, gint height, GArray *pieces)
{
  const GcfPatch *first = (const GcfPatch *) atlas->patches->data;
  const GcfPatch *end = first + atlas->patches->len;
  gint bottom = 0;

  for (const GcfPatch *patch = first; patch < end; patch++) {
    const GcfRect read = gcf_atlas_add_halo (atlas, patch->wanted);
    const gint x = patch->x, y = patch->y, right = x + read.width;

    bottom = MAX (bottom, y + read.height);
    gcf_piece_cut ((GcfPiece){ { x, y, read.width, read.height }, read.x - x, read.y - y }, width,
        height, pieces);
    gcf_piece_cut (gap_between (x, y + read.height, right, bottom), width, height, pieces);
    if (patch + 1 == end || patch[1].x == 0)
      gcf_piece_cut (gap_between (right, y, atlas->width, bottom), width, height, pieces);
  }
  gcf_piece_cut (gap_between (0, bottom, atlas->width, atlas->height), width, height, pieces);
}
