/* Runs a test once for each back end, or for each path through it.
 *
 * Test paths begin /cpu/ or /cuda/, so that `-p /cuda` selects a back end. Tests under /cuda skip
 * where no device answers. */
#pragma once

#include "tests/support/filter.h"
#include "tests/support/rig.h"

G_BEGIN_DECLS

typedef struct {
  const gchar *backend, *fusion; /* values of the properties */
  const gchar *path;             /* GST_CUFFT_PATH, or NULL to leave it to the planner */
  gint largest_kernel;           /* the side up to which that path is offered */
  gboolean may_decline;          /* the path is not offered for every format, or on every GPU */
  const gchar *isa, *shared_kib; /* GST_CUFFT_CPU_ISA and GST_CUFFT_SHARED_KIB, or NULL */
  const gchar *strategy;         /* GST_CUFFT_STRATEGY, or NULL */
} Setup;

typedef void (*SetupTest) (const Setup *setup);

/* In place of g_test_init() and gst_init(). Failed assertions and GLib criticals then fail the
 * test without ending the program. */
void setup_init (gint *argc, gchar ***argv);

/* /BACKEND/@name, with fusion=auto. */
void setup_add_backends (const gchar *name, SetupTest test);

/* /BACKEND/fusion-auto/@name and /BACKEND/fusion-off/@name. */
void setup_add_fusions (const gchar *name, SetupTest test);

/* Those, and every path forced in turn, under each instruction set. Those that the
 * processor lacks skip. */
void setup_add_paths (const gchar *name, SetupTest test);

/* /BACKEND/@strategy/@name, with that forced. It is static. */
void setup_add_strategy (const gchar *strategy, const gchar *name, SetupTest test);

/* The halves of the first three that are under /cuda. */
void setup_add_cuda (const gchar *name, SetupTest test);
void setup_add_cuda_fusions (const gchar *name, SetupTest test);
void setup_add_cuda_paths (const gchar *name, SetupTest test);

/* In place of g_test_run(). */
gint setup_run (void);

/* Whether backend=cuda starts. If so, an idle element keeps CUDA up until setup_run() returns. */
gboolean setup_have_cuda (void);

/* Whether @setup runs on whole spectra, where each new size costs the GPU a plan. */
gboolean setup_is_staged (const Setup *setup);

/* A random kernel that the path of @setup takes: no larger than its limit, and separable if need
 * be. It is sparse if @sparse, where the path allows. */
Kernel *setup_new_kernel (
    const Setup *setup, gint width, gint height, gint planes, gboolean sparse, guint32 seed);

/* The four elements, named forward, modulate0 (and modulate1 and so on, one for each kernel),
 * inverse and crop, set up for @filter. */
Rig *setup_new_chain (const Setup *setup, const Filter *filter);

/* A cufftconvolve named filter, with @settings as in a launch line. */
Rig *setup_new_convolve (const Setup *setup, const gchar *settings);

/* Expects the stats of the element named @name to show the back end and path of @setup. */
gboolean expect_setup_ran (const Setup *setup, Rig *rig, const gchar *name);

/* Sends @input through a new chain, and expects that the path ran. A new frame, or NULL. */
Frame *setup_filter (const Setup *setup, const Frame *input, const Filter *filter, Strides strides);

/* The same, and expects the reference's result. */
gboolean setup_check (
    const Setup *setup, const Frame *input, const Filter *filter, Strides strides);

G_END_DECLS
