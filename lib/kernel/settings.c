#include "lib/kernel/settings.h"

#include "lib/error.h"

#include <math.h>

typedef enum {
  USES_RADIUS = 1 << 0,
  USES_SIGMA = 1 << 1,
  USES_ANGLE = 1 << 2,
  USES_BLADES = 1 << 3,
  USES_AMOUNT = 1 << 4,
  USES_FREQUENCY = 1 << 5,
  USES_BANDWIDTH = 1 << 6,
  USES_ANCHORS = 1 << 7,
  USES_SHAPE = 1 << 8,
  USES_DOMAIN = 1 << 9,
  USES_REGULARIZATION = 1 << 10,
  USES_WARP = 1 << 11,
  USES_BACKGROUND = 1 << 12,
  USES_ANCHOR_MODE = 1 << 13,
} Uses;

#define IN_SPACE (USES_ANCHORS | USES_WARP)

static const guint shape_uses[] = {
  [GCF_SHAPE_IDENTITY] = USES_ANCHORS,
  [GCF_SHAPE_BOX] = IN_SPACE | USES_RADIUS,
  [GCF_SHAPE_GAUSSIAN] = IN_SPACE | USES_SIGMA,
  [GCF_SHAPE_DISC] = IN_SPACE | USES_RADIUS,
  [GCF_SHAPE_POLYGON] = IN_SPACE | USES_RADIUS | USES_ANGLE | USES_BLADES,
  [GCF_SHAPE_MOTION] = IN_SPACE | USES_RADIUS | USES_ANGLE,
  [GCF_SHAPE_SHARPEN] = IN_SPACE | USES_SIGMA | USES_AMOUNT,
  [GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN] = IN_SPACE | USES_SIGMA,
  [GCF_SHAPE_LOWPASS] = USES_WARP | USES_FREQUENCY,
  [GCF_SHAPE_HIGHPASS] = USES_WARP | USES_FREQUENCY,
  [GCF_SHAPE_BANDPASS] = USES_WARP | USES_FREQUENCY | USES_BANDWIDTH,
  [GCF_SHAPE_NOTCH] = USES_FREQUENCY | USES_BANDWIDTH | USES_ANGLE,
  [GCF_SHAPE_RAMP] = 0,
};

static guint
find_uses (const GcfRecipe *recipe, gboolean taps_given)
{
  const guint by_mode = recipe->mode == GCF_MODE_DECONVOLVE ? USES_REGULARIZATION : 0;

  if (!taps_given)
    return by_mode | USES_SHAPE | shape_uses[recipe->shape];
  if (recipe->domain == GCF_DOMAIN_FREQUENCY)
    return by_mode | USES_DOMAIN;
  return by_mode | USES_DOMAIN | IN_SPACE | USES_BACKGROUND |
      (recipe->anchor_x < 0 || recipe->anchor_y < 0 ? USES_ANCHOR_MODE : 0);
}

gboolean
gcf_settings_by_frequency (const GcfRecipe *recipe, gboolean taps_given)
{
  return !(find_uses (recipe, taps_given) & USES_ANCHORS);
}

gboolean
gcf_settings_check (const GcfRecipe *recipe, gboolean taps_given, GError **error)
{
  const guint uses = find_uses (recipe, taps_given);
  const gboolean notch = recipe->shape == GCF_SHAPE_NOTCH;
  const struct {
    const gchar *name;
    gdouble value;
    const gchar *range;
    gboolean in_range;
    Uses use;
  } values[] = {
    { "radius", recipe->radius, "0 or more", recipe->radius >= 0, USES_RADIUS },
    { "sigma", recipe->sigma, "0 or more", recipe->sigma >= 0, USES_SIGMA },
    { "angle", recipe->angle, "a finite number", TRUE, USES_ANGLE },
    { "blades", recipe->blades, "3 or more", recipe->blades >= 3, USES_BLADES },
    { "amount", recipe->amount, "a finite number", TRUE, USES_AMOUNT },
    { "frequency", recipe->frequency, notch ? "0 or more" : "a number above 0",
        notch ? recipe->frequency >= 0 : recipe->frequency > 0, USES_FREQUENCY },
    { "bandwidth", recipe->bandwidth, "a number above 0", recipe->bandwidth > 0, USES_BANDWIDTH },
    { "regularization", recipe->regularization, "a number above 0", recipe->regularization > 0,
        USES_REGULARIZATION },
    { "kernel-background", recipe->background, "0 or more, or to -1",
        recipe->background >= 0 || recipe->background == -1, USES_BACKGROUND },
    { "kernel-scale", recipe->scale, "0 or more", recipe->scale >= 0, USES_WARP },
    { "kernel-aspect", recipe->aspect, "0 or more", recipe->aspect >= 0, USES_WARP },
    { "kernel-rotation", recipe->rotation, "a finite number", TRUE, USES_WARP },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++) {
    if ((uses & values[i].use) && !(values[i].in_range && isfinite (values[i].value))) {
      g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS, "%s=%g is out of range. Set it to %s.",
          values[i].name, values[i].value, values[i].range);
      return FALSE;
    }
  }
  return TRUE;
}

/* The property that sets the size of a kernel with these @uses. */
static const gchar *
name_size (guint uses)
{
  if (uses & USES_RADIUS)
    return "radius";
  if (uses & USES_SIGMA)
    return "sigma";
  if (uses & USES_FREQUENCY)
    return "frequency";
  return uses & USES_WARP ? "kernel-scale" : NULL;
}

gchar *
gcf_recipe_list_unused (const GcfRecipe *recipe, gboolean taps_given)
{
  const GcfRecipe defaults = GCF_RECIPE_DEFAULTS;
  const guint uses = find_uses (recipe, taps_given);
  const gboolean no_shape = !taps_given && recipe->shape == GCF_SHAPE_IDENTITY;
  const gboolean disc = !taps_given && recipe->shape == GCF_SHAPE_DISC && recipe->aspect == 1;
  const gchar *turn = disc ? "shape=motion" : uses & USES_WARP ? "kernel-rotation" : NULL;
  const gchar *size = no_shape ? "to set shape" : name_size (uses);
  const struct {
    const gchar *name;
    gboolean changed;
    Uses use;
    const gchar *meant;
  } values[] = {
    { "shape", recipe->shape != recipe->preset_shape, USES_SHAPE },
    { "radius", recipe->radius != recipe->preset_radius, USES_RADIUS,
        no_shape ? "shape=disc" : size },
    { "sigma", recipe->sigma != recipe->preset_sigma, USES_SIGMA,
        no_shape ? "shape=gaussian" : size },
    { "angle", recipe->angle != defaults.angle, USES_ANGLE, no_shape ? "shape=motion" : turn },
    { "blades", recipe->blades != defaults.blades, USES_BLADES,
        taps_given ? NULL : "shape=polygon" },
    { "amount", recipe->amount != defaults.amount, USES_AMOUNT,
        no_shape ? "shape=sharpen" : "gain and mix" },
    { "frequency", recipe->frequency != defaults.frequency, USES_FREQUENCY,
        no_shape ? "shape=lowpass" : size },
    { "bandwidth", recipe->bandwidth != defaults.bandwidth, USES_BANDWIDTH,
        no_shape ? "shape=bandpass" : size },
    { "domain", recipe->domain != defaults.domain, USES_DOMAIN,
        "to set kernel-location or kernel-taps" },
    { "regularization", recipe->regularization != defaults.regularization, USES_REGULARIZATION,
        "mode=deconvolve" },
    { "anchor-x", recipe->anchor_x != defaults.anchor_x, USES_ANCHORS },
    { "anchor-y", recipe->anchor_y != defaults.anchor_y, USES_ANCHORS },
    { "anchor-mode", recipe->anchor_mode != defaults.anchor_mode, USES_ANCHOR_MODE },
    { "kernel-background", recipe->background != defaults.background, USES_BACKGROUND,
        taps_given ? NULL : "to set kernel-location" },
    { "kernel-scale", recipe->scale != defaults.scale, USES_WARP, size },
    { "kernel-aspect", recipe->aspect != defaults.aspect, USES_WARP, no_shape ? size : NULL },
    { "kernel-rotation", recipe->rotation != defaults.rotation, USES_WARP,
        uses & USES_ANGLE ? "angle" : size },
  };
  GString *list = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++) {
    if (!values[i].changed || (uses & values[i].use))
      continue;
    g_string_append_printf (list, "%s%s", list->len > 0 ? ", " : "", values[i].name);
    if (values[i].meant)
      g_string_append_printf (list, " (did you mean %s?)", values[i].meant);
  }
  return g_string_free (list, list->len == 0);
}
