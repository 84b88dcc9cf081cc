/* The linear map that kernel-scale, kernel-aspect and kernel-rotation ask for. */
#pragma once

#include "lib/kernel/direction.h"
#include "lib/kernel/recipe.h"

/* Smaller factors would cost precision, and this one already fits any kernel into one tap. */
#define GCF_WARP_LEAST_FACTOR 1e-5

/* Where a step to the right and a step down end up. Never a reflection. */
typedef struct {
  GcfVector right, down;
} GcfWarp;

/* Scales by @scale, then stretches and rotates as @recipe says. The shape of the frame's pixels is
 * undone last, since it does not turn with the kernel. */
static inline GcfWarp
gcf_warp (const GcfRecipe *recipe, gdouble scale)
{
  const gboolean from_pixels = recipe->aspect == 0;
  const gdouble width = fmax (scale * (from_pixels ? 1 : recipe->aspect), GCF_WARP_LEAST_FACTOR);
  const gdouble height = fmax (scale, GCF_WARP_LEAST_FACTOR);
  const gdouble pixel = from_pixels ? recipe->pixel_aspect : 1;
  const GcfVector turn = gcf_direction (recipe->rotation);

  return (GcfWarp){ { width * turn.x / pixel, width * turn.y },
    { -height * turn.y / pixel, height * turn.x } };
}

static inline GcfVector
gcf_warp_apply (const GcfWarp *warp, gdouble x, gdouble y)
{
  return (GcfVector){ warp->right.x * x + warp->down.x * y, warp->right.y * x + warp->down.y * y };
}

/* The transposed map, which is how slopes and frequencies go the other way. */
static inline GcfVector
gcf_warp_apply_transposed (const GcfWarp *warp, gdouble x, gdouble y)
{
  return (GcfVector){ warp->right.x * x + warp->right.y * y, warp->down.x * x + warp->down.y * y };
}

/* The area that a unit square comes to. */
static inline gdouble
gcf_warp_area (const GcfWarp *warp)
{
  return warp->right.x * warp->down.y - warp->down.x * warp->right.y;
}

static inline GcfWarp
gcf_warp_invert (const GcfWarp *warp)
{
  const gdouble area = gcf_warp_area (warp);

  return (GcfWarp){ { warp->down.y / area, -warp->right.y / area },
    { -warp->down.x / area, warp->right.x / area } };
}

/* How far a unit circle comes to reach along each axis. */
static inline GcfVector
gcf_warp_reach (const GcfWarp *warp)
{
  return (GcfVector){ hypot (warp->right.x, warp->down.x), hypot (warp->right.y, warp->down.y) };
}

static inline gboolean
gcf_warp_is_identity (const GcfWarp *warp)
{
  return warp->right.x == 1 && warp->right.y == 0 && warp->down.x == 0 && warp->down.y == 1;
}
