#include "lib/jobs/stabilize/homography.h"

GcfHomography
gcf_homography_chain (GcfHomography first, GcfHomography second)
{
  GcfHomography both = { 0 };

  for (gint row = 0; row < 3; row++) {
    for (gint column = 0; column < 3; column++) {
      for (gint i = 0; i < 3; i++)
        both.m[row][column] += second.m[row][i] * first.m[i][column];
    }
  }
  return both;
}

static gdouble
cofactor (const GcfHomography *map, gint row, gint column)
{
  const gdouble *next = map->m[(row + 1) % 3], *last = map->m[(row + 2) % 3];

  return next[(column + 1) % 3] * last[(column + 2) % 3] -
      next[(column + 2) % 3] * last[(column + 1) % 3];
}

GcfHomography
gcf_homography_invert (GcfHomography map)
{
  GcfHomography inverse;
  gdouble determinant = 0;

  for (gint i = 0; i < 3; i++)
    determinant += map.m[0][i] * cofactor (&map, 0, i);
  for (gint i = 0; i < 9; i++)
    inverse.m[i / 3][i % 3] = cofactor (&map, i % 3, i / 3) / determinant;
  return inverse;
}

GcfHomography
gcf_homography_rebase (GcfHomography map, GcfHomography change)
{
  return gcf_homography_chain (gcf_homography_chain (gcf_homography_invert (change), map), change);
}

GcfVector
gcf_frame_corner (gint width, gint height, gint index)
{
  return (
      GcfVector){ (index == 1 || index == 2 ? width : 0) - 0.5, (index > 1 ? height : 0) - 0.5 };
}

gdouble
gcf_homography_reach (const GcfHomography *map, gint width, gint height)
{
  gdouble most = 0;

  for (gint i = 0; i < 4; i++) {
    const GcfVector corner = gcf_frame_corner (width, height, i);
    const GcfVector moved = gcf_homography_apply (map, corner);
    const gdouble distance = hypot (moved.x - corner.x, moved.y - corner.y);

    most = isnan (distance) ? INFINITY : MAX (most, distance);
  }
  return most;
}

/* By way of the unit square. */
GcfHomography
gcf_homography_onto (gint width, gint height, const GcfVector corners[4])
{
  const GcfVector a = corners[0], b = corners[1], c = corners[2], d = corners[3];
  const GcfVector bend = { a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y };
  const gdouble area = (b.x - c.x) * (d.y - c.y) - (d.x - c.x) * (b.y - c.y);
  const gdouble across = (bend.x * (d.y - c.y) - bend.y * (d.x - c.x)) / area;
  const gdouble down = (bend.y * (b.x - c.x) - bend.x * (b.y - c.y)) / area;

  return gcf_homography_chain (
      gcf_homography_scaling (1.0 / width, 1.0 / height, (GcfVector){ 0.5 / width, 0.5 / height }),
      (GcfHomography){ { { b.x - a.x + across * b.x, d.x - a.x + down * d.x, a.x },
          { b.y - a.y + across * b.y, d.y - a.y + down * d.y, a.y }, { across, down, 1 } } });
}
