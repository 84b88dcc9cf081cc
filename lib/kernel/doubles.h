/* Vectorised loops over a run of taps. A kernel may be built anew for every frame, and these are
 * where its time goes. */
#pragma once

#include <glib.h>

typedef struct {
  gdouble sum, magnitude, energy; /* of k, |k| and k squared */
} GcfSums;

/* Adds to @sums those of @count @values, each times @unit. */
void gcf_doubles_add_up (GcfSums *sums, const gdouble *values, gsize count, gdouble unit);

void gcf_doubles_fill (gdouble *values, gsize count, gdouble value);

/* @result = @values * @factor. They may be one and the same. */
void gcf_doubles_scale (gdouble *result, const gdouble *values, gsize count, gdouble factor);

/* @result = @values - @other * @factor, and returns the sum of its magnitudes. The first two may be
 * one and the same. */
gdouble gcf_doubles_subtract (
    gdouble *result, const gdouble *values, const gdouble *other, gsize count, gdouble factor);

/* @result = @middle + (@before + @after) / 2. */
void gcf_doubles_gather (gdouble *result, const gdouble *before, const gdouble *middle,
    const gdouble *after, gsize count);
