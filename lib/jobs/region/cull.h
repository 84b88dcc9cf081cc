/* Finding the regions that reach a part of a frame. A workgroup culls them all for its block, and
 * what is left for each strip of that. So the host has nothing to work out when regions move. */
#pragma once

#include "lib/jobs/region/move.h"

#define GCF_STRIP_WIDTH (8 * GCF_CELL)

/* A list that overflows stands for all the regions, which is slower but as right. */
#ifdef __CUDA_ARCH__
#define GCF_CULL_LIST_SIZE 1024
#else
#define GCF_CULL_LIST_SIZE 16384
#endif

typedef struct {
  const GcfRect *rects; /* with their margins, and aligned to 16 bytes; they may leave the frame */
  gint count;
  gint grain_x, grain_y; /* the pixels that share chroma: 1, 2 or 4 */
  gfloat feather;
  gboolean ellipses; /* inscribed in the rectangles */
} GcfRegions;

typedef struct {
  gint count;
  gint holder; /* a region that the whole part is inside, or -1; if there is one, the list is cut */
  gint indices[GCF_CULL_LIST_SIZE];
} GcfCullList;

GCF_INLINE GcfRect
gcf_regions_get (const GcfRegions *regions, gint index)
{
#ifdef __CUDA_ARCH__
  const int4 sides = __ldg ((const int4 *) regions->rects + index);

  return { sides.x, sides.y, sides.z, sides.w };
#else
  return regions->rects[index];
#endif
}

/* @rect, grown to whole chroma samples. */
GCF_INLINE GcfRect
gcf_regions_box (const GcfRegions *regions, GcfRect rect)
{
  const gint grain_x = regions->grain_x, grain_y = regions->grain_y;
  const gint left = rect.x & -grain_x, right = (rect.x + rect.width + grain_x - 1) & -grain_x;
  const gint top = rect.y & -grain_y, bottom = (rect.y + rect.height + grain_y - 1) & -grain_y;
  const GcfRect box = { left, top, right - left, bottom - top };

  return box;
}

GCF_INLINE GcfRect
gcf_regions_add_feather (const GcfRegions *regions, GcfRect rect)
{
  const gint more = (gint) ceilf (regions->feather);
  const GcfRect wider = { rect.x - more, rect.y - more, rect.width + 2 * more,
    rect.height + 2 * more };

  return wider;
}

/* A region's box and feather reach @part just if its bare rectangle meets this. */
GCF_INLINE GcfRect
gcf_regions_catchment (const GcfRegions *regions, GcfRect part)
{
  return gcf_regions_box (regions, gcf_regions_add_feather (regions, part));
}

GCF_INLINE gboolean
gcf_rects_meet (GcfRect a, GcfRect b)
{
  return (a.x < b.x + b.width) & (b.x < a.x + a.width) & (a.y < b.y + b.height) &
      (b.y < a.y + a.height);
}

GCF_INLINE gfloat
gcf_square_beyond (gint before, gint after)
{
  const gfloat distance = (gfloat) MAX (MAX (before, after), 0);

  return distance * distance;
}

/* These two bound the squared distances from the region of @rect to the points of @part. For an
 * ellipse they start where the ray to its centre meets it: the lower bound measures to the tangent
 * there, and the upper one along the ray. */

GCF_INLINE gfloat
gcf_regions_nearest (const GcfRegions *regions, GcfRect rect, GcfRect part)
{
  if (!regions->ellipses) {
    const GcfRect box = gcf_regions_box (regions, rect);

    return gcf_square_beyond (box.x - part.x - part.width, part.x - box.x - box.width) +
        gcf_square_beyond (box.y - part.y - part.height, part.y - box.y - box.height);
  }

  const gfloat a = 0.5f * (gfloat) rect.width, b = 0.5f * (gfloat) rect.height;
  const gfloat left = (gfloat) (part.x - rect.x) - a, top = (gfloat) (part.y - rect.y) - b;
  const gfloat per_a = gcf_divide (1, a), per_b = gcf_divide (1, b);
  const gfloat u = MAX (MAX (left, -left - (gfloat) part.width), 0) * per_a;
  const gfloat v = MAX (MAX (top, -top - (gfloat) part.height), 0) * per_b;
  const gfloat radii = sqrtf (u * u + v * v), beyond = (radii - 1) * radii;

  return radii <= 1 ? 0
                    : gcf_divide (beyond * beyond, u * u * per_a * per_a + v * v * per_b * per_b);
}

GCF_INLINE gfloat
gcf_regions_furthest (const GcfRegions *regions, GcfRect rect, GcfRect part)
{
  if (!regions->ellipses) {
    const GcfRect box = gcf_regions_box (regions, rect);

    return gcf_square_beyond (box.x - part.x, part.x + part.width - box.x - box.width) +
        gcf_square_beyond (box.y - part.y, part.y + part.height - box.y - box.height);
  }

  const gfloat a = 0.5f * (gfloat) rect.width, b = 0.5f * (gfloat) rect.height;
  const gfloat left = (gfloat) (part.x - rect.x) - a, top = (gfloat) (part.y - rect.y) - b;
  const gfloat x = MAX (-left, left + (gfloat) part.width);
  const gfloat y = MAX (-top, top + (gfloat) part.height);
  const gfloat square = gcf_divide (x * x, a * a) + gcf_divide (y * y, b * b);
  const gfloat outside = square <= 1 ? 0 : 1 - gcf_reciprocal_root (square);

  return (x * x + y * y) * outside * outside;
}

/* The regions to look at after @list, which may be NULL for all of them. */
typedef struct {
  const gint *indices; /* or NULL */
  gint count;
} GcfCandidates;

GCF_INLINE GcfCandidates
gcf_cull_list_candidates (const GcfCullList *list, const GcfRegions *regions)
{
  const gboolean all = !list || list->count > GCF_CULL_LIST_SIZE;
  const GcfCandidates candidates = { all ? NULL : list->indices,
    all ? regions->count : list->count };

  return candidates;
}

GCF_INLINE gint
gcf_candidates_get (GcfCandidates candidates, gint place)
{
  return candidates.indices ? candidates.indices[place] : place;
}

/* Whether the part is all inside one region, or all out of their reach. */
GCF_INLINE gboolean
gcf_cull_list_is_settled (const GcfCullList *list)
{
  return list->holder >= 0 || list->count == 0;
}

/* The whole workgroup fills its shared @list, in any order, with the candidates that reach @part.
 */
GCF_INLINE void
gcf_cull (GcfCullList *list, const GcfRegions *regions, GcfCandidates candidates, GcfRect part)
{
  const GcfRect catchment = gcf_regions_catchment (regions, part);
  const gint n_at_once = 8 * GCF_N_THREADS;
  gboolean held = FALSE;

  gcf_barrier ();
  if (GCF_LOCAL_ID == 0) {
    list->count = 0;
    list->holder = -1;
  }
  gcf_barrier ();
  for (gint first = 0; first < candidates.count && !held; first += n_at_once) {
    GCF_FOR_OWN_INDICES (place, first, MIN (first + n_at_once, candidates.count)) {
      const gint index = gcf_candidates_get (candidates, place);
      const GcfRect rect = gcf_regions_get (regions, index);
      if (!gcf_rects_meet (rect, catchment))
        continue;

      const gint slot = gcf_count_up (&list->count);
      if (slot < GCF_CULL_LIST_SIZE)
        list->indices[slot] = index;
      if (rect.width >= part.width && gcf_regions_furthest (regions, rect, part) == 0) {
        gcf_workgroup_raise (&list->holder, index);
        held = TRUE;
      }
    }
    held = gcf_workgroup_any (held);
  }
}
