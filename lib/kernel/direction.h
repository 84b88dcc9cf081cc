/* Vectors in array coordinates, and the unit vector of an angle. */
#pragma once

#include <glib.h>
#include <math.h>

typedef struct {
  gdouble x, y;
} GcfVector;

/* Angles run anticlockwise on the screen, where y points down. Right angles are exact, so that a
 * horizontal or vertical shape does not leak into a second row or column. */
static inline GcfVector
gcf_direction (gdouble degrees)
{
  const gdouble turned = fmod (degrees, 360), radians = turned * G_PI / 180;
  const GcfVector direction = { cos (radians), -sin (radians) };

  if (fmod (turned, 90) == 0)
    return (GcfVector){ round (direction.x), round (direction.y) };
  return direction;
}
