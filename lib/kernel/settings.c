#include "lib/kernel/settings.h"

#include "lib/error.h"

#include <math.h>

#define IN_SPACE (GCF_SETTING_ANCHORS | GCF_SETTING_WARP)
#define SIZES (GCF_SETTING_RADIUS | GCF_SETTING_SIGMA | GCF_SETTING_FREQUENCY)
#define OF_SHAPES \
  (SIZES | GCF_SETTING_ANGLE | GCF_SETTING_BLADES | GCF_SETTING_AMOUNT | GCF_SETTING_BANDWIDTH)

static const guint shape_uses[] = {
  [GCF_SHAPE_IDENTITY] = GCF_SETTING_ANCHORS,
  [GCF_SHAPE_BOX] = IN_SPACE | GCF_SETTING_RADIUS,
  [GCF_SHAPE_GAUSSIAN] = IN_SPACE | GCF_SETTING_SIGMA,
  [GCF_SHAPE_DISC] = IN_SPACE | GCF_SETTING_RADIUS,
  [GCF_SHAPE_POLYGON] = IN_SPACE | GCF_SETTING_RADIUS | GCF_SETTING_ANGLE | GCF_SETTING_BLADES,
  [GCF_SHAPE_MOTION] = IN_SPACE | GCF_SETTING_RADIUS | GCF_SETTING_ANGLE,
  [GCF_SHAPE_SHARPEN] = IN_SPACE | GCF_SETTING_SIGMA | GCF_SETTING_AMOUNT,
  [GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN] = IN_SPACE | GCF_SETTING_SIGMA,
  [GCF_SHAPE_LOWPASS] = GCF_SETTING_WARP | GCF_SETTING_FREQUENCY,
  [GCF_SHAPE_HIGHPASS] = GCF_SETTING_WARP | GCF_SETTING_FREQUENCY,
  [GCF_SHAPE_BANDPASS] = GCF_SETTING_WARP | GCF_SETTING_FREQUENCY | GCF_SETTING_BANDWIDTH,
  [GCF_SHAPE_NOTCH] = GCF_SETTING_FREQUENCY | GCF_SETTING_BANDWIDTH | GCF_SETTING_ANGLE,
  [GCF_SHAPE_RAMP] = 0,
};

static guint
find_uses (const GcfRecipe *recipe, gboolean taps_given)
{
  const guint by_mode = recipe->mode == GCF_MODE_DECONVOLVE ? GCF_SETTING_REGULARIZATION : 0;

  if (!taps_given)
    return by_mode | GCF_SETTING_SHAPE | shape_uses[recipe->shape];
  if (recipe->domain == GCF_DOMAIN_FREQUENCY)
    return by_mode | GCF_SETTING_DOMAIN;
  return by_mode | GCF_SETTING_DOMAIN | IN_SPACE | GCF_SETTING_BACKGROUND |
      (recipe->anchor_x < 0 || recipe->anchor_y < 0 ? GCF_SETTING_ANCHOR_MODE : 0);
}

gboolean
gcf_settings_by_frequency (const GcfRecipe *recipe, gboolean taps_given)
{
  return !(find_uses (recipe, taps_given) & GCF_SETTING_ANCHORS);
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
    GcfSetting use;
  } values[] = {
    { "radius", recipe->radius, "0 or more", recipe->radius >= 0, GCF_SETTING_RADIUS },
    { "sigma", recipe->sigma, "0 or more", recipe->sigma >= 0, GCF_SETTING_SIGMA },
    { "angle", recipe->angle, "a finite number", TRUE, GCF_SETTING_ANGLE },
    { "blades", recipe->blades, "3 or more", recipe->blades >= 3, GCF_SETTING_BLADES },
    { "amount", recipe->amount, "a finite number", TRUE, GCF_SETTING_AMOUNT },
    { "frequency", recipe->frequency, notch ? "0 or more" : "a number above 0",
        notch ? recipe->frequency >= 0 : recipe->frequency > 0, GCF_SETTING_FREQUENCY },
    { "bandwidth", recipe->bandwidth, "a number above 0", recipe->bandwidth > 0,
        GCF_SETTING_BANDWIDTH },
    { "regularization", recipe->regularization, "a number above 0", recipe->regularization > 0,
        GCF_SETTING_REGULARIZATION },
    { "kernel-background", recipe->background, "0 or more, or to -1",
        recipe->background >= 0 || recipe->background == -1, GCF_SETTING_BACKGROUND },
    { "kernel-scale", recipe->scale, "0 or more", recipe->scale >= 0, GCF_SETTING_WARP },
    { "kernel-aspect", recipe->aspect, "0 or more", recipe->aspect >= 0, GCF_SETTING_WARP },
    { "kernel-rotation", recipe->rotation, "a finite number", TRUE, GCF_SETTING_WARP },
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
  if (uses & GCF_SETTING_RADIUS)
    return "radius";
  if (uses & GCF_SETTING_SIGMA)
    return "sigma";
  if (uses & GCF_SETTING_FREQUENCY)
    return "frequency";
  return uses & GCF_SETTING_WARP ? "kernel-scale" : NULL;
}

gboolean
gcf_recipe_infer (GcfRecipe *recipe, gboolean taps_given, GError **error)
{
  const GcfShape likeliest[] = { recipe->shape, GCF_SHAPE_DISC, GCF_SHAPE_GAUSSIAN,
    GCF_SHAPE_MOTION, GCF_SHAPE_POLYGON, GCF_SHAPE_SHARPEN };
  const guint described = recipe->chosen & OF_SHAPES;

  if (taps_given)
    return TRUE;
  if (!(recipe->chosen & GCF_SETTING_ASPECT))
    recipe->aspect = 0;
  if (recipe->chosen & GCF_SETTING_SHAPE)
    return TRUE;

  for (gsize i = 0; i < G_N_ELEMENTS (likeliest); i++) {
    if ((described & ~shape_uses[likeliest[i]]) == 0) {
      recipe->shape = likeliest[i];
      return TRUE;
    }
  }
  if (described & SIZES & shape_uses[recipe->shape])
    return TRUE;
  g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "These settings do not tell which kernel is meant. Set shape too, such as %s.",
      described & (GCF_SETTING_FREQUENCY | GCF_SETTING_BANDWIDTH)
          ? "shape=lowpass or shape=notch"
          : "shape=disc for radius or shape=gaussian for sigma");
  return FALSE;
}

gboolean
gcf_recipe_check_size (const GcfRecipe *recipe, gboolean taps_given, GError **error)
{
  const guint own = find_uses (recipe, taps_given) & SIZES, chosen = recipe->chosen & SIZES;

  if (!own || !chosen || (own & chosen))
    return TRUE;
  g_set_error (error, GCF_ERROR, GCF_ERROR_SETTINGS,
      "This shape has no %s. Give its size as %s, or set another shape.", name_size (chosen),
      name_size (own));
  return FALSE;
}

gchar *
gcf_recipe_list_unused (const GcfRecipe *recipe, gboolean taps_given)
{
  const GcfRecipe defaults = GCF_RECIPE_DEFAULTS;
  const guint uses = find_uses (recipe, taps_given);
  const gboolean no_shape = !taps_given && recipe->shape == GCF_SHAPE_IDENTITY;
  const gboolean stretched =
      recipe->chosen & GCF_SETTING_ASPECT && recipe->aspect != defaults.aspect;
  const gboolean disc = !taps_given && recipe->shape == GCF_SHAPE_DISC && !stretched;
  const gchar *turn = disc ? "shape=motion" : uses & GCF_SETTING_WARP ? "kernel-rotation" : NULL;
  const gchar *size = no_shape ? "to set shape" : name_size (uses);
  const struct {
    const gchar *name;
    gboolean changed;
    GcfSetting use;
    const gchar *meant;
  } values[] = {
    { "shape", recipe->chosen & GCF_SETTING_SHAPE && recipe->shape != GCF_SHAPE_IDENTITY,
        GCF_SETTING_SHAPE },
    { "radius", (recipe->chosen & GCF_SETTING_RADIUS) != 0, GCF_SETTING_RADIUS,
        no_shape ? "shape=disc" : size },
    { "sigma", (recipe->chosen & GCF_SETTING_SIGMA) != 0, GCF_SETTING_SIGMA,
        no_shape ? "shape=gaussian" : size },
    { "angle", recipe->angle != defaults.angle, GCF_SETTING_ANGLE,
        no_shape ? "shape=motion" : turn },
    { "blades", recipe->blades != defaults.blades, GCF_SETTING_BLADES,
        taps_given ? NULL : "shape=polygon" },
    { "amount", recipe->amount != defaults.amount, GCF_SETTING_AMOUNT,
        no_shape ? "shape=sharpen" : "gain and mix" },
    { "frequency", recipe->frequency != defaults.frequency, GCF_SETTING_FREQUENCY,
        no_shape ? "shape=lowpass" : size },
    { "bandwidth", recipe->bandwidth != defaults.bandwidth, GCF_SETTING_BANDWIDTH,
        no_shape ? "shape=bandpass" : size },
    { "domain", recipe->domain != defaults.domain, GCF_SETTING_DOMAIN,
        "to set kernel-location or kernel-taps" },
    { "regularization", recipe->regularization != defaults.regularization,
        GCF_SETTING_REGULARIZATION, "mode=deconvolve" },
    { "anchor-x", recipe->anchor_x != defaults.anchor_x, GCF_SETTING_ANCHORS },
    { "anchor-y", recipe->anchor_y != defaults.anchor_y, GCF_SETTING_ANCHORS },
    { "anchor-mode", recipe->anchor_mode != defaults.anchor_mode, GCF_SETTING_ANCHOR_MODE },
    { "kernel-background", recipe->background != defaults.background, GCF_SETTING_BACKGROUND,
        taps_given ? NULL : "to set kernel-location" },
    { "kernel-scale", recipe->scale != defaults.scale, GCF_SETTING_WARP, size },
    { "kernel-aspect", stretched, GCF_SETTING_WARP, no_shape ? size : NULL },
    { "kernel-rotation", recipe->rotation != defaults.rotation, GCF_SETTING_WARP,
        uses & GCF_SETTING_ANGLE ? "angle" : size },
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
