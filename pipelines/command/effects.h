/* What each effect is made of. */
#pragma once

#include <glib.h>

#define MAX_STAGES 4
#define MAX_DEFAULTS 6

typedef struct {
  const gchar *property;
  const gchar *value;
  const gchar *pq, *hlg; /* for HDR, where it needs another value */
  const gchar *unless;   /* a pattern: a setting that matches it cancels this default */
} Default;

typedef struct {
  const gchar *name;
  const gchar *summary;
  const gchar *example;

  /* Elements in a row. A setting goes to each that has such a property. */
  const gchar *stages[MAX_STAGES + 1];
  /* A second row, whose frames are shown to the right of the first's. */
  const gchar *beside[MAX_STAGES + 1];

  /* The kernel, unless the user gives one. @size is the radius or sigma, whichever the shape has.
   */
  const gchar *shape, *size;
  const gchar *alpha_mode; /* for pictures that have alpha */
  Default defaults[MAX_DEFAULTS + 1];

  /* A property that must be given, as a setting or as the word after OUT, and that word's name. */
  const gchar *operand, *operand_name;

  /* It hides something, so nothing that might show the original pictures is copied. */
  gboolean conceals;
} Effect;

/* Ends with a NULL name. */
extern const Effect effects[];
