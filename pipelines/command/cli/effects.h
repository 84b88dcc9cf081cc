/* What each effect is made of, and how the user's settings reach its elements. */
#pragma once

#include "media/stream.h"

typedef struct {
  const gchar *property, *value;
  const gchar *pq, *hlg, *linear; /* for HDR and for linear floats, where they need another value */
  const gchar *unless;            /* a pattern: a setting that matches it cancels this default */
  const gchar *shapes;            /* a pattern of the only ones that it is for */
} Default;

typedef struct {
  const gchar *name, *summary, *example;
  /* Elements in a row, and a second row whose frames are shown to the right of the first's. A
   * setting goes to each element that has such a property. */
  const gchar *stages[5], *beside[4];
  Default defaults[9];
  const gchar *operand, *operand_name; /* the property that the word after OUT sets, and its name */
  const gchar *needs, *needs_name;     /* a pattern that some setting must match, and in words */
  const gchar *leads, *omits; /* settings that --help puts first, and a pattern of idle ones */
  gboolean spreads_alpha, conceals, fills;
  gboolean moves; /* it shows things away from their places, where a later redact misses them */
} Effect;

/* Ends with a NULL name. */
extern const Effect effects[];

/* An effect with the user's settings, each "property=value" in the property's own spelling. */
typedef struct {
  const Effect *effect;
  GPtrArray *settings;
  Span span;
  gdouble aspect;      /* 0 unless it fills */
  GstElement *element; /* its last in the latest chain, which owns that */
} Step;

/* Fails, naming those that there are. */
const Effect *effect_find (const gchar *name, GError **error);

/* NULL if it leaves @property to the element. */
const Default *effect_get_default (const Effect *self, const gchar *property);

/* The Steps of "EFFECT [WORD] [PROPERTY=VALUE...] + EFFECT ...". */
GPtrArray *steps_parse (gchar **words, GError **error);

/* The user's last value for a property, or NULL. */
const gchar *step_get (const Step *self, const gchar *name);

/* Whether its regions are the name of a file. */
gboolean step_has_boxes (const Step *self);

/* Adds @stages to @elements, set up for frames like @first, or with NULL left as they are. */
gboolean step_add_elements (const Step *self, const gchar *const *stages, const AVFrame *first,
    GPtrArray *elements, GError **error);

/* NULL if @element has no such property, or none that is a user's to set. */
GParamSpec *property_find (GstElement *element, const gchar *name);

/* Text is taken as it is, and all else as gst-launch-1.0 reads it. A length may be a percentage of
 * @side pixels, and a number may be values at times. Fails, naming what is allowed, unless the
 * property takes that very value. */
gboolean property_set (
    GstElement *element, GParamSpec *property, const gchar *text, gint side, GError **error);

/* The values that it takes, such as "a number from 0 to 1". */
gchar *property_describe (GParamSpec *property);
