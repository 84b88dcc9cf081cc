/* How a frame divides into channels: the real 2-D signals that are filtered one by one.
 *
 * A channel's values run from 0 at black to 1 at white; chroma's from -0.5 to 0.5. */
#pragma once

#include "lib/pixel/border.h"
#include "lib/pixel/format.h"

G_BEGIN_DECLS

#define GCF_MAX_FIELDS 2
#define GCF_MAX_CHANNELS (GCF_MAX_FIELDS * GCF_MAX_COMPONENTS)

/* The user's choices on the way in. Levels are signal levels, 0 at black and 1 at white. */
typedef struct {
  GcfBorder border;
  gfloat border_value;
  gfloat threshold;
  gfloat highlight_boost; /* in stops */
  gboolean premultiply;
  gboolean glow; /* only with premultiply */
  gboolean linear_light;
  gboolean fills; /* holes first get the colours around them, unless premultiplying hides them */
} GcfUnpacking;

/* The user's choices on the way out: gain * filtered + mix * unfiltered + bias. */
typedef struct {
  gfloat gain, bias, mix;
  gboolean dither;
} GcfLevels;

typedef struct {
  gint component; /* with to_rgb, 0 to 2 are R, G and B */
  gint field;     /* holds the component's rows field, field + n_fields, ... */
  gint width, height;
  gint halvings_x, halvings_y; /* against the frame's pixels, on which kernels are defined */
  gfloat border;               /* the value outside the frame under GCF_BORDER_CONSTANT */
} GcfChannel;

typedef struct {
  GcfFormat format;
  GcfBorder border;
  gboolean to_rgb;      /* YUV becomes R, G and B, each at the frame's full size */
  gboolean linear;      /* colours pass through format.transfer */
  gboolean premultiply; /* colours are weighted by alpha, which is a channel too */
  gboolean glow;        /* and the new alpha is at least the brightest of them */
  gboolean fills;       /* the frame is read with its holes filled */
  gfloat threshold;     /* taken off the colours, in the channels' units; 0 is off */

  /* Before the filter, colours are divided by 1 - boost * the brightest of them. */
  gfloat boost, boosted_white;

  /* The matrices of to_rgb. */
  gfloat red_by_cr, green_by_cb, green_by_cr, blue_by_cb, cb_by_blue, cr_by_red;

  /* Field after field, each with its colours in order and then perhaps alpha. */
  gint n_fields, n_channels;
  GcfChannel channels[GCF_MAX_CHANNELS];
} GcfLayout;

/* Fills in every byte of @layout. @colour_kernel asks for R, G and B channels from YUV. */
void gcf_layout_init (GcfLayout *layout, const GcfFormat *format, const GcfUnpacking *unpacking,
    gboolean colour_kernel);

gboolean gcf_layout_equal (const GcfLayout *a, const GcfLayout *b);

/* Zeroes or rounds what a control binding may move from frame to frame, as far as no route
 * depends on it. */
void gcf_layout_forget_levels (GcfLayout *layout);

/* Of all the channels. */
gdouble gcf_layout_count_samples (const GcfLayout *layout);

/* No channel's magnitude passes this, whatever the codes; INFINITY for float frames. */
gfloat gcf_layout_peak (const GcfLayout *layout);

/* Whether packing a pixel needs all its channels at once. If so they are all of one width. */
GCF_INLINE gboolean
gcf_layout_is_coupled (const GcfLayout *layout)
{
  return layout->to_rgb || layout->premultiply ||
      (layout->boost > 0 && layout->format.model == GCF_MODEL_RGB);
}

/* Whether each channel is just one component's codes, offset and scaled. */
GCF_INLINE gboolean
gcf_layout_is_plain (const GcfLayout *layout)
{
  return !gcf_layout_is_coupled (layout) && !layout->linear && layout->threshold == 0 &&
      layout->boost == 0;
}

GCF_INLINE gboolean
gcf_layout_is_chroma (const GcfLayout *layout, gint component)
{
  return component > 0 && component != GCF_COMPONENT_EXTRA &&
      layout->format.model == GCF_MODEL_YUV && !layout->to_rgb;
}

/* Whether the extra component goes from source to target unfiltered. */
GCF_INLINE gboolean
gcf_layout_copies_extra (const GcfLayout *layout)
{
  return layout->format.extra != GCF_EXTRA_NONE && !layout->premultiply;
}

/* The rows that @component has in @field. */
GCF_INLINE gint
gcf_layout_field_rows (const GcfLayout *layout, gint component, gint field)
{
  const gint rows = layout->format.components[component].height;
  return layout->n_fields == 1 ? rows : (rows + 1 - field) / 2;
}

G_END_DECLS
