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
} Uses;

static const guint shape_uses[] = {
  [GCF_SHAPE_IDENTITY] = USES_ANCHORS,
  [GCF_SHAPE_BOX] = USES_ANCHORS | USES_RADIUS,
  [GCF_SHAPE_GAUSSIAN] = USES_ANCHORS | USES_SIGMA,
  [GCF_SHAPE_DISC] = USES_ANCHORS | USES_RADIUS,
  [GCF_SHAPE_POLYGON] = USES_ANCHORS | USES_RADIUS | USES_ANGLE | USES_BLADES,
  [GCF_SHAPE_MOTION] = USES_ANCHORS | USES_RADIUS | USES_ANGLE,
  [GCF_SHAPE_SHARPEN] = USES_ANCHORS | USES_SIGMA | USES_AMOUNT,
  [GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN] = USES_ANCHORS | USES_SIGMA,
  [GCF_SHAPE_LOWPASS] = USES_FREQUENCY,
  [GCF_SHAPE_HIGHPASS] = USES_FREQUENCY,
  [GCF_SHAPE_BANDPASS] = USES_FREQUENCY | USES_BANDWIDTH,
  [GCF_SHAPE_NOTCH] = USES_FREQUENCY | USES_BANDWIDTH | USES_ANGLE,
  [GCF_SHAPE_RAMP] = 0,
};

static guint
find_uses (const GcfRecipe *recipe, gboolean taps_given)
{
  const guint by_mode = recipe->mode == GCF_MODE_DECONVOLVE ? USES_REGULARIZATION : 0;

  if (!taps_given)
    return by_mode | USES_SHAPE | shape_uses[recipe->shape];
  return by_mode | USES_DOMAIN | (recipe->domain == GCF_DOMAIN_SPACE ? USES_ANCHORS : 0);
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

gchar *
gcf_recipe_list_unused (const GcfRecipe *recipe, gboolean taps_given)
{
  const GcfRecipe defaults = GCF_RECIPE_DEFAULTS;
  const guint uses = find_uses (recipe, taps_given);
  const struct {
    const gchar *name;
    gboolean changed;
    Uses use;
  } values[] = {
    { "shape", recipe->shape != defaults.shape, USES_SHAPE },
    { "radius", recipe->radius != defaults.radius, USES_RADIUS },
    { "sigma", recipe->sigma != defaults.sigma, USES_SIGMA },
    { "angle", recipe->angle != defaults.angle, USES_ANGLE },
    { "blades", recipe->blades != defaults.blades, USES_BLADES },
    { "amount", recipe->amount != defaults.amount, USES_AMOUNT },
    { "frequency", recipe->frequency != defaults.frequency, USES_FREQUENCY },
    { "bandwidth", recipe->bandwidth != defaults.bandwidth, USES_BANDWIDTH },
    { "domain", recipe->domain != defaults.domain, USES_DOMAIN },
    { "regularization", recipe->regularization != defaults.regularization, USES_REGULARIZATION },
    { "anchor-x", recipe->anchor_x != defaults.anchor_x, USES_ANCHORS },
    { "anchor-y", recipe->anchor_y != defaults.anchor_y, USES_ANCHORS },
  };
  const gchar *names[G_N_ELEMENTS (values) + 1] = { NULL };
  gsize n_names = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++) {
    if (values[i].changed && !(uses & values[i].use))
      names[n_names++] = values[i].name;
  }
  return n_names > 0 ? g_strjoinv (", ", (gchar **) names) : NULL;
}
