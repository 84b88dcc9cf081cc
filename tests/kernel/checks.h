/* Making taps and asserting on them. Every function fails the test rather than return NULL. */
#pragma once

#include "lib/error.h"
#include "lib/kernel/recipe.h"

#include <complex.h>
#include <math.h>

#define EXACT 1e-12

#define VALUES(...) ((const gdouble[]){ __VA_ARGS__ })

GcfTaps *make_taps (gint width, gint height, gint n_planes, const gdouble *values);

/* Values from 0 to 1 under an anchor anywhere, from the test's seeded generator. */
GcfTaps *make_random_taps (gint width, gint height, gint n_planes);

GcfRecipe recipe_of_shape (GcfShape shape);

/* @given may be NULL. The frame is 4 wide. */
GcfTaps *build_taps (const GcfRecipe *recipe, const GcfTaps *given);

/* The first plane's tap at an offset from the anchor; 0 outside the array. */
gdouble tap_at (const GcfTaps *taps, gint dx, gint dy);

/* A plane's frequency response, by the defining sum. */
double complex response_at (const GcfTaps *taps, gint plane, gdouble fx, gdouble fy);

void assert_size (const GcfTaps *taps, gint width, gint height);
void assert_values (const GcfTaps *taps, gint width, gint height, const gdouble *values);

/* @error has @code, and its message holds @words. */
void assert_error_says (const GError *error, GcfError code, const gchar *words);
void assert_refused (
    const GcfRecipe *recipe, const GcfTaps *given, GcfError code, const gchar *words);
