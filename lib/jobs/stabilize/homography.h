/* Projective maps of the plane. Plain values. In a frame, (0, 0) is the first pixel's centre. */
#pragma once

#include "lib/kernel/direction.h"

/* Multiplies the column (x, y, 1). */
typedef struct {
  gdouble m[3][3];
} GcfHomography;

#define GCF_NO_MOTION ((GcfHomography){ { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } })

/* Scales each axis, and then shifts. */
static inline GcfHomography
gcf_homography_scaling (gdouble across, gdouble down, GcfVector shift)
{
  return (GcfHomography){ { { across, 0, shift.x }, { 0, down, shift.y }, { 0, 0, 1 } } };
}

static inline gdouble
gcf_homography_depth (const GcfHomography *map, GcfVector point)
{
  return map->m[2][0] * point.x + map->m[2][1] * point.y + map->m[2][2];
}

static inline GcfVector
gcf_homography_apply (const GcfHomography *map, GcfVector point)
{
  const gdouble depth = gcf_homography_depth (map, point);

  return (GcfVector){ (map->m[0][0] * point.x + map->m[0][1] * point.y + map->m[0][2]) / depth,
    (map->m[1][0] * point.x + map->m[1][1] * point.y + map->m[1][2]) / depth };
}

/* @first, and then @second. */
GcfHomography gcf_homography_chain (GcfHomography first, GcfHomography second);
GcfHomography gcf_homography_invert (GcfHomography map);

/* @map as it acts on coordinates that @change has been applied to. */
GcfHomography gcf_homography_rebase (GcfHomography map, GcfHomography change);

/* Corners go clockwise from the top left, here of a frame's outer edge. */
GcfVector gcf_frame_corner (gint width, gint height, gint index);

/* How far @map moves any of them. */
gdouble gcf_homography_reach (const GcfHomography *map, gint width, gint height);

/* Takes a frame's corners to @corners, no three of which are in line. */
GcfHomography gcf_homography_onto (gint width, gint height, const GcfVector corners[4]);
