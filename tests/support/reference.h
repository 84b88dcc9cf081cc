/* The documented arithmetic as direct sums in float64. It shares no code with the plugin. */
#pragma once

#include "tests/support/filter.h"
#include "tests/support/frame.h"

G_BEGIN_DECLS

typedef struct Reference Reference;

typedef struct {
  gdouble code;  /* clamped, unless the frame is float, but not rounded */
  gdouble slack; /* codes of error that the bounds for light, boost and premultiplying allow */
} Expected;

/* Borrows @input and the kernels of @filter until it is freed. */
Reference *reference_new (const Frame *input, const Filter *filter);

void reference_free (Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Reference, reference_free)

/* The result at (@x, @y) of @component's own grid. Colour is not blacked where alpha is 0. */
Expected reference_sample (const Reference *reference, gint component, gint x, gint y);

/* A new frame of every sample's code, for results that serve many checks. */
Frame *reference_render (const Frame *input, const Filter *filter);

/* About how many products one reference_sample() of @component takes. */
gsize reference_cost (const Reference *reference, gint component);

/* Whether @component is only copied: the x of RGBx, and alpha unless it is premultiplied. */
gboolean reference_copies (const Reference *reference, gint component);

G_END_DECLS
