/* Blurring each part of a frame by its distance from a plane of focus. docs/defocus.md has the
 * arithmetic. */
#pragma once

#include "lib/graph/frame.h"
#include "lib/jobs/defocus/kernel.h"
#include "lib/jobs/defocus/scale.h"

/* Keeps what it has learnt of a map for as long as that and the settings stay. Serves one thread at
 * a time. */
typedef struct GcfDefocus GcfDefocus;

typedef struct {
  gfloat nearness, range; /* that are sharp */
  GcfMapScale scale;
} GcfFocus;

typedef struct {
  GcfFocus focus;
  GcfUnpacking unpacking;
  GcfLevels levels;
} GcfDefocusParams;

/* Never fails. */
GcfDefocus *gcf_defocus_new (GcfEngine *engine);
void gcf_defocus_free (GcfDefocus *defocus);

/* A map of the luma of @picture, whose level of 1 is @white. Unless @survey is NULL, the map is
 * added to that. NULL on failure. */
GcfFrame *gcf_defocus_map_new (
    GcfEngine *engine, const GcfTaps *picture, gdouble white, GcfMapSurvey *survey, GError **error);

/* @map has any format and size. @kernel is of gcf_defocus_kernel_new(). It keeps a reference to
 * both until it is given others. */
gboolean gcf_defocus_render (GcfDefocus *defocus, GcfFrame *frame, GcfFrame *map, GcfKernel *kernel,
    const GcfDefocusParams *params, const GcfTarget *target, GError **error);
