#include "cli/effects.h"

/* clang-format off */
#define FROM_TAPS "kernel-(location|taps)=.*"
#define SIZED "(radius|sigma)=.*|" FROM_TAPS
#define KERNEL(shape, size) { "shape", shape, .unless = FROM_TAPS }, \
  { "radius", size, .unless = SIZED, .shapes = "box|disc|polygon|motion" }, \
  { "sigma", size, .unless = SIZED, .shapes = "gaussian|sharpen|laplacian-of-gaussian" }
#define IN_LIGHT { "linear-light", "true", .linear = "false" }
/* Settings that do nothing for a blur, and those that do nothing for sharpen or notch. */
#define IDLE_IN_BLURS "amount|frequency|bandwidth|mode|regularization"
#define IDLE_IN_OTHERS "radius|blades|highlight-boost|mode|regularization"

const Effect effects[] = {
  { "blur", "Soften the picture", "sigma=2%", { "cufftconvolve" }, .spreads_alpha = TRUE,
    .leads = "sigma shape", .omits = IDLE_IN_BLURS, .defaults = { KERNEL ("gaussian", "1%") } },

  { "bokeh", "Blur as a lens does, so that lights become shapes", "radius=30 blades=5",
    { "cufftconvolve" }, .spreads_alpha = TRUE,
    .leads = "radius blades angle highlight-boost", .omits = IDLE_IN_BLURS,
    .defaults = { KERNEL ("polygon", "2%"), IN_LIGHT, { "highlight-boost", "4", "0", "2", "0" } } },

  /* In HDR white paper is at the level 0.58 of PQ or 0.75 of HLG, and lamps are far brighter. */
  { "bloom", "Add a glow around highlights", "threshold=0.5 gain=3", { "cufftconvolve" },
    .leads = "threshold gain sigma", .omits = IDLE_IN_BLURS,
    .defaults = { KERNEL ("gaussian", "2%"), IN_LIGHT, { "alpha-mode", "glow" }, { "mix", "1" },
      { "threshold", "0.75", "0.55", "0.7", "0.52" }, { "gain", "1.5", "0.4", "0.6" } } },

  { "sharpen", "Make edges crisper", "amount=2 sigma=1", { "cufftconvolve" },
    .leads = "amount sigma", .omits = IDLE_IN_OTHERS "|angle|frequency|bandwidth",
    .defaults = { KERNEL ("sharpen", "0.2%") } },

  { "deblur", "Undo a known blur", "shape=motion radius=10 angle=30", { "cufftdeconvolve" },
    .leads = "radius shape angle sigma regularization", .omits = "amount|bandwidth",
    .needs = "frequency=.*|" SIZED, .needs_name = "the blur's radius, sigma or kernel-location" },

  { "denoise", "Remove noise, which it measures by itself", "strength=1.5", { "cufftdenoise" },
    .leads = "strength chroma-strength" },

  { "stabilize", "Steady shaky video", "smoothing=2 zoom=1.25", { "cufftstabilize" },
    .leads = "smoothing zoom mode", .omits = "post-messages", .moves = TRUE },

  { "destripe", "Remove regular stripes", "frequency=0.125 angle=90", { "cufftconvolve" },
    .leads = "frequency angle bandwidth", .omits = IDLE_IN_OTHERS "|sigma|amount",
    .needs = "frequency=.*|" FROM_TAPS, .needs_name = "the stripes' frequency",
    .defaults = { { "shape", "notch", .unless = FROM_TAPS } } },

  { "trails", "Leave a fading trail behind whatever moves", "'kernel-taps=4|3|2|1'",
    { "cufftforward", "cuffttemporal", "cufftinverse", "cufftcrop" },
    .leads = "kernel-taps", .moves = TRUE,
    .defaults = { { "anchor-t", "0" },
      { "kernel-taps", "12|11|10|9|8|7|6|5|4|3|2|1", .unless = "kernel-location=.*" } } },

  /* Padding would smear the spectrum's dots into streaks. */
  { "spectrum", "Show each frame's spectrum beside it", "shape=notch frequency=0.125",
    { "cufftconvolve" }, { "cufftforward padding=none", "cufftmodulate", "cufftview" },
    .leads = "shape frequency angle", .moves = TRUE },

  { "match", "Outline the places that look like a template", "logo.png threshold=0.6",
    { "cufftmatch" }, .operand = "template-location", .operand_name = "TEMPLATE",
    .leads = "threshold max-matches",
    .defaults = { { "display", "true", .unless = "output=scores" } } },

  { "redact", "Hide rectangles, or the boxes in a CSV file, for good", "'40 60 200 80; 500 20 64 64'", { "cufftregion" },
    .operand = "regions", .operand_name = "REGIONS", .spreads_alpha = TRUE, .conceals = TRUE,
    .leads = "margin feather region-shape invert", .omits = IDLE_IN_BLURS "|roi-types",
    .defaults = { KERNEL ("gaussian", "1%"), { "conceal", "1" } } },

  { "defocus", "Blur the background, by a mask or by depth", "mask.png radius=3%",
    { "cufftdefocus" }, .operand = "map-location", .operand_name = "MAP",
    .leads = "radius focus focus-range invert-map", .omits = IDLE_IN_BLURS,
    .defaults = { KERNEL ("disc", "2%"), IN_LIGHT } },

  { "fill", "Set the picture on a blurred copy, to give it another shape", "aspect=9:16",
    { "cufftconvolve" }, .spreads_alpha = TRUE, .fills = TRUE, .moves = TRUE,
    .leads = "sigma gain", .omits = IDLE_IN_BLURS, .defaults = { KERNEL ("gaussian", "5%") } },

  { "convolve", "Apply any kernel, with no defaults added", "'kernel-taps=1 2 1; 2 4 2; 1 2 1'",
    { "cufftconvolve" }, .leads = "kernel-location kernel-taps shape mode normalize" },

  { NULL },
};
/* clang-format on */

const Effect *
effect_find (const gchar *name, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (const Effect *effect = effects; effect->name; effect++) {
    if (g_str_equal (effect->name, name))
      return effect;
    g_string_append_printf (names, "%s%s", names->len ? ", " : "", effect->name);
  }
  (void) fail_usage (error, "'%s' is not an effect. They are: %s.", name, names->str);
  return NULL;
}

const Default *
effect_get_default (const Effect *self, const gchar *property)
{
  const Default *entry = self->defaults;

  while (entry->property && !g_str_equal (entry->property, property))
    entry++;
  return entry->property ? entry : NULL;
}
