/* What the process holds, and checks that it has not grown. */
#pragma once

#include "tests/support/support.h"

G_BEGIN_DECLS

/* setup_init() and setup_run() under GStreamer's leaks tracer. An object that is still alive at the
 * end aborts the program; GST_DEBUG=GST_TRACER:7 names it. */
void watch_init (gint *argc, gchar ***argv);
gint watch_run (void);

typedef enum {
  HELD_HEAP,
  HELD_RESIDENT, /* which pinned memory counts towards */
  HELD_THREADS,
  HELD_DESCRIPTORS,
  HELD_DEVICE,  /* the whole GPU's, so nothing else may be using it */
  HELD_WORKING, /* `memory` and `pinned-memory` in the stats */
  HELD_PINNED,
  N_HELD
} Held;

typedef struct {
  gint64 held[N_HELD];
} Footprint;

/* @rig is NULL, or has the element named "filter" whose stats count. Its bus is emptied. */
Footprint footprint_take (const Setup *setup, Rig *rig);

/* Expects no more to be held than @before, beyond the allocators' own coarseness. Allows threads a
 * moment to end. */
void expect_no_growth (const Footprint *before, const Setup *setup, Rig *rig);

/* Expects, in place of a frame at "out", an error that mentions @words, which may be NULL, and sets
 * the pipeline to NULL. */
void expect_refusal (Rig *rig, const gchar *words);

/* Expects a rig of setup_new_convolve() to take a new kernel and filter a small frame with it. */
void expect_working (Rig *rig);

G_END_DECLS
