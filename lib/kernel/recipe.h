/* From what the user asked for to finite taps. docs/arithmetic.md defines every step. */
#pragma once

#include "lib/kernel/taps.h"

G_BEGIN_DECLS

typedef enum {
  GCF_SHAPE_IDENTITY,
  GCF_SHAPE_BOX,
  GCF_SHAPE_GAUSSIAN,
  GCF_SHAPE_DISC,
  GCF_SHAPE_POLYGON,
  GCF_SHAPE_MOTION,
  GCF_SHAPE_SHARPEN,
  GCF_SHAPE_LAPLACIAN_OF_GAUSSIAN,
  GCF_SHAPE_LOWPASS,
  GCF_SHAPE_HIGHPASS,
  GCF_SHAPE_BANDPASS,
  GCF_SHAPE_NOTCH,
  GCF_SHAPE_RAMP,
} GcfShape;

typedef enum {
  GCF_DOMAIN_SPACE,
  GCF_DOMAIN_FREQUENCY,
} GcfDomain;

typedef enum {
  GCF_MODE_CONVOLVE,
  GCF_MODE_CORRELATE,
  GCF_MODE_DECONVOLVE,
} GcfMode;

typedef enum {
  GCF_NORMALIZE_AUTO,
  GCF_NORMALIZE_NONE,
  GCF_NORMALIZE_SUM,
  GCF_NORMALIZE_ENERGY,
} GcfNormalize;

/* What an anchor of -1 means. */
typedef enum {
  GCF_ANCHOR_MIDDLE,
  GCF_ANCHOR_CENTROID,
  GCF_ANCHOR_PEAK,
} GcfAnchorMode;

/* The axes that a frame is transformed along. */
typedef enum {
  GCF_AXES_BOTH,
  GCF_AXES_ROWS,
  GCF_AXES_COLUMNS,
} GcfAxes;

/* The values of a recipe, as bits. */
typedef enum {
  GCF_SETTING_RADIUS = 1 << 0,
  GCF_SETTING_SIGMA = 1 << 1,
  GCF_SETTING_ANGLE = 1 << 2,
  GCF_SETTING_BLADES = 1 << 3,
  GCF_SETTING_AMOUNT = 1 << 4,
  GCF_SETTING_FREQUENCY = 1 << 5,
  GCF_SETTING_BANDWIDTH = 1 << 6,
  GCF_SETTING_ANCHORS = 1 << 7,
  GCF_SETTING_SHAPE = 1 << 8,
  GCF_SETTING_DOMAIN = 1 << 9,
  GCF_SETTING_REGULARIZATION = 1 << 10,
  GCF_SETTING_WARP = 1 << 11, /* the scale and the rotation */
  GCF_SETTING_ASPECT = 1 << 12,
  GCF_SETTING_BACKGROUND = 1 << 13,
  GCF_SETTING_ANCHOR_MODE = 1 << 14,
} GcfSetting;

/* Plain values, named after the properties that set them. */
typedef struct {
  GcfShape shape;
  gdouble radius, sigma, angle, amount, frequency, bandwidth;
  gint blades;
  GcfDomain domain;
  GcfMode mode;
  gdouble regularization;
  GcfNormalize normalize;
  gint anchor_x, anchor_y, anchor_t; /* -1 leaves it to anchor_mode */
  GcfAnchorMode anchor_mode;
  gdouble background, scale, aspect, rotation; /* kernel-background and so on */
  gdouble pixel_aspect; /* the frames' pixel aspect ratio, which an aspect of 0 undoes */

  guint chosen; /* the GcfSetting of those that were set, of all on which a default depends */
} GcfRecipe;

#define GCF_RECIPE_DEFAULTS \
  ((GcfRecipe){ .radius = 8, \
      .sigma = 2, \
      .amount = 1, \
      .frequency = 0.1, \
      .bandwidth = 0.02, \
      .blades = 6, \
      .regularization = 0.01, \
      .anchor_x = -1, \
      .anchor_y = -1, \
      .anchor_t = -1, \
      .scale = 1, \
      .aspect = 1, \
      .pixel_aspect = 1 })

/* Gives the shape and the aspect, unless they were chosen, what the other settings imply. Fails if
 * those could mean several shapes. */
gboolean gcf_recipe_infer (GcfRecipe *recipe, gboolean taps_given, GError **error);

/* Fails if a size was chosen, but only one that the shape does not have. */
gboolean gcf_recipe_check_size (const GcfRecipe *recipe, gboolean taps_given, GError **error);

/* The taps of @recipe, in convolution form whatever its mode. They start from @given, which is
 * finite and left untouched, or from the recipe's shape if that is NULL. Only the ramp reads
 * @frame_width. Three equal planes come out as one.
 *
 * May take seconds for a large deconvolution. Returns a new reference, or NULL where
 * gcf_recipe_measure() fails, for a sum that cannot be normalised, a result past float32's range,
 * no memory, or once gcf_may_continue() fails. */
GcfTaps *gcf_recipe_build (
    const GcfRecipe *recipe, const GcfTaps *given, gint frame_width, GError **error);

/* Fills in @size with the width, height, planes and anchor that gcf_recipe_build() would give, and
 * no values. It may be a little generous: no reach is ever short. Quick, and allocates nothing
 * large. Fails for all that can be told without the taps: a value out of range, an anchor outside
 * the kernel, or a result past the limits. */
gboolean gcf_recipe_measure (
    const GcfRecipe *recipe, const GcfTaps *given, gint frame_width, GcfTaps *size, GError **error);

/* gcf_recipe_build() for a 3-D kernel: @given holds one GcfTaps a time slice, all of one size, and
 * is normalised as a whole. Only convolve, correlate and the anchors apply. In the result, slice s
 * weighs frame t + *@anchor_t - s in output frame t. Returns an array that owns its GcfTaps, or
 * NULL. */
GPtrArray *gcf_recipe_build_slices (
    const GcfRecipe *recipe, const GPtrArray *given, gint *anchor_t, GError **error);

/* For whoever undoes the blur that @given holds. A measurement stands on a dark level, has noise
 * and is off centre: the first sets the background and the anchor mode against that, unless they
 * were chosen. The second only adds the remedies to @warnings, as strings to free with g_free(). */
void gcf_recipe_mend_blur (GcfRecipe *recipe, const GcfTaps *given);
void gcf_recipe_check_blur (const GcfRecipe *recipe, const GcfTaps *given, GPtrArray *warnings);

/* The property names of the values in @recipe that were set yet have no effect,
 * each with what was probably meant, as in "radius (did you mean sigma?), blades"; NULL if there
 * are none. Free with g_free(). */
gchar *gcf_recipe_list_unused (const GcfRecipe *recipe, gboolean taps_given);

G_END_DECLS
