#include "lib/jobs/atlas.h"

#include "lib/bounds.h"

/* Of the frame's area. What is left pays for gathering the patches. */
#define LARGEST_SHARE 0.75

/* An atlas of this many times its patches' area, this many times in a row, starts again. */
#define ROOMY_RATIO 3
#define ROOMY_PATIENCE 250

#define LEAST_SIDE (4 * GCF_CELL)

typedef struct {
  gint width, height;
} Size;

GcfAtlas *
gcf_atlas_new (void)
{
  GcfAtlas *atlas = g_new0 (GcfAtlas, 1);

  atlas->patches = g_array_new (FALSE, FALSE, sizeof (GcfPatch));
  atlas->gaps = g_array_new (FALSE, FALSE, sizeof (GcfRect));
  return atlas;
}

void
gcf_atlas_free (GcfAtlas *atlas)
{
  g_array_unref (atlas->patches);
  g_array_unref (atlas->gaps);
  g_free (atlas);
}

static gint
whole_cells (gint pixels)
{
  return (pixels + GCF_CELL - 1) / GCF_CELL * GCF_CELL;
}

/* In whole cells, which also covers the reach of the halved taps of chroma and of fields. */
static GcfSpan
halo_of (GcfSpan reach)
{
  return (GcfSpan){ whole_cells (reach.before), whole_cells (reach.after) };
}

void
gcf_atlas_start (GcfAtlas *atlas, const GcfFormat *format, const GcfTaps *taps, guint most_patches)
{
  g_array_set_size (atlas->patches, 0);
  g_array_set_size (atlas->gaps, 0);
  atlas->halo_x = halo_of (gcf_taps_reach_x (taps));
  atlas->halo_y = halo_of (gcf_taps_reach_y (taps));
  atlas->area = 0;
  atlas->most_area = (gint64) (LARGEST_SHARE * format->width * format->height);
  atlas->most_patches = most_patches;
  atlas->roomy = FALSE;
}

static gint64
area_of (GcfRect rect)
{
  return (gint64) rect.width * rect.height;
}

static GcfPatch
patch_around (const GcfAtlas *atlas, GcfRect wanted)
{
  const GcfSpan x = atlas->halo_x, y = atlas->halo_y;

  return (GcfPatch){ wanted,
    { wanted.x - x.before, wanted.y - y.before, wanted.width + x.before + x.after,
        wanted.height + y.before + y.after } };
}

static GcfRect
unite (GcfRect a, GcfRect b)
{
  const gint x = MIN (a.x, b.x), y = MIN (a.y, b.y);

  return (GcfRect){ x, y, MAX (a.x + a.width, b.x + b.width) - x,
    MAX (a.y + a.height, b.y + b.height) - y };
}

static gboolean
is_worth_it (const GcfAtlas *atlas)
{
  return atlas->area <= atlas->most_area && atlas->patches->len <= atlas->most_patches;
}

gboolean
gcf_atlas_add (GcfAtlas *atlas, GcfRect part)
{
  const gint x = part.x / GCF_CELL * GCF_CELL, y = part.y / GCF_CELL * GCF_CELL;
  GcfPatch patch = patch_around (atlas,
      (GcfRect){
          x, y, whole_cells (part.x + part.width) - x, whole_cells (part.y + part.height) - y });

  if (!is_worth_it (atlas))
    return FALSE;

  /* It swallows each patch that it costs no more to share a halo with. */
  for (guint i = 0; i < atlas->patches->len;) {
    const GcfPatch *other = &g_array_index (atlas->patches, GcfPatch, i);

    if (area_of (unite (patch.read, other->read)) > area_of (patch.read) + area_of (other->read)) {
      i++;
      continue;
    }
    patch = patch_around (atlas, unite (patch.wanted, other->wanted));
    atlas->area -= area_of (other->read);
    g_array_remove_index_fast (atlas->patches, i);
    i = 0;
  }
  atlas->area += area_of (patch.read);
  g_array_append_val (atlas->patches, patch);
  return is_worth_it (atlas);
}

/* Sides are 8 to 15 times a power of two, and whole cells. */
static gint
side_for (gint least)
{
  const gint side = MAX (least, LEAST_SIDE), step = MAX (1 << (g_bit_storage (side) - 4), GCF_CELL);

  return (side + step - 1) / step * step;
}

/* Puts the patches, tallest first, on shelves of @width. Returns the height that they take. */
static gint
shelve (GArray *patches, gint width)
{
  gint x = width, top = 0, bottom = 0;

  for (guint i = 0; i < patches->len; i++) {
    GcfPatch *patch = &g_array_index (patches, GcfPatch, i);

    if (x + patch->read.width > width) {
      x = 0;
      top = bottom;
      bottom += patch->read.height;
    }
    patch->x = x;
    patch->y = top;
    x += patch->read.width;
  }
  return bottom;
}

/* The smallest that holds the patches and is no smaller than @least on either side, so that sizes
 * cannot take turns. It is 0 by 0 if none is worth it. */
static Size
find_size (const GcfAtlas *atlas, Size least)
{
  gint64 best_area = atlas->most_area + 1;
  Size best = { 0 };

  for (guint i = 0; i < atlas->patches->len; i++)
    least.width = MAX (least.width, g_array_index (atlas->patches, GcfPatch, i).read.width);
  for (gint width = side_for (least.width); width <= GCF_MAX_FRAME_SIDE;
       width = side_for (width + 1)) {
    const gint height = side_for (MAX (shelve (atlas->patches, width), least.height));
    const gint64 area = (gint64) width * height;

    /* Routes waste less on an atlas that is about square. */
    const gint64 weighed = area + (gint64) 2 * GCF_CELL * (width + height);
    if (height <= GCF_MAX_FRAME_SIDE && weighed < best_area) {
      best = (Size){ width, height };
      best_area = weighed;
    }
  }
  return best;
}

static gboolean
keeps_its_size (const GcfAtlas *atlas)
{
  for (guint i = 0; i < atlas->patches->len; i++) {
    if (g_array_index (atlas->patches, GcfPatch, i).read.width > atlas->width)
      return FALSE;
  }
  return (gint64) atlas->width * atlas->height <= atlas->most_area &&
      shelve (atlas->patches, atlas->width) <= atlas->height;
}

static void
add_gap (GcfAtlas *atlas, gint x, gint y, gint right, gint bottom)
{
  const GcfRect gap = { x, y, right - x, bottom - y };

  if (area_of (gap) > 0)
    g_array_append_val (atlas->gaps, gap);
}

static void
list_gaps (GcfAtlas *atlas)
{
  const GcfPatch *patches = (const GcfPatch *) atlas->patches->data;
  gint bottom = 0;

  for (const GcfPatch *patch = patches; patch < patches + atlas->patches->len; patch++) {
    const gint right = patch->x + patch->read.width;

    bottom = MAX (bottom, patch->y + patch->read.height);
    add_gap (atlas, patch->x, patch->y + patch->read.height, right, bottom);
    if (patch + 1 == patches + atlas->patches->len || patch[1].x == 0)
      add_gap (atlas, right, patch->y, atlas->width, bottom);
  }
  add_gap (atlas, 0, bottom, atlas->width, atlas->height);
}

static gint
compare_heights (gconstpointer a, gconstpointer b)
{
  return ((const GcfPatch *) b)->read.height - ((const GcfPatch *) a)->read.height;
}

gboolean
gcf_atlas_finish (GcfAtlas *atlas)
{
  Size size = { atlas->width, atlas->height };

  if (atlas->patches->len == 0 || !is_worth_it (atlas))
    return FALSE;
  g_array_sort (atlas->patches, compare_heights);

  const gboolean roomy = (gint64) size.width * size.height > ROOMY_RATIO * atlas->area;
  atlas->n_roomy = roomy ? atlas->n_roomy + 1 : 0;
  atlas->roomy = roomy && atlas->n_roomy < ROOMY_PATIENCE;
  if (!keeps_its_size (atlas))
    size = find_size (atlas, size);
  if (size.width == 0 || atlas->n_roomy % ROOMY_PATIENCE == ROOMY_PATIENCE - 1)
    size = find_size (atlas, (Size){ 0 });
  if (size.width == 0)
    return FALSE;

  atlas->width = size.width;
  atlas->height = size.height;
  shelve (atlas->patches, atlas->width);
  list_gaps (atlas);
  return TRUE;
}

GcfCorner
gcf_atlas_find_shift (const GcfAtlas *atlas, GcfRect part)
{
  const GcfPatch *patch = (const GcfPatch *) atlas->patches->data;

  while (area_of (unite (patch->wanted, part)) > area_of (patch->wanted))
    patch++;
  return (GcfCorner){ (gint16) (patch->x - patch->read.x), (gint16) (patch->y - patch->read.y) };
}
