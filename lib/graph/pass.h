/* What job.c builds and evaluator.c runs. */
#pragma once

#include "lib/graph/engine-private.h"
#include "lib/graph/job.h"

typedef enum {
  GCF_PASS_UNPACK,
  GCF_PASS_BLEND,
  GCF_PASS_PACK,
  GCF_PASS_CONVOLVE,
  GCF_PASS_CALL,
  GCF_PASS_READ,
  GCF_PASS_GAUGE,
  GCF_PASS_TRANSFORM,
  GCF_PASS_MULTIPLY,
  GCF_PASS_INVERT,
  GCF_PASS_SOLVE,
} GcfPassKind;

typedef struct GcfPass GcfPass;

/* Holds a reference to each of its operands until it has run. */
struct GcfPass {
  GcfPassKind kind;
  GcfPass *next;
  GcfOperand *output; /* or NULL */
  GcfOperand **inputs;
  guint n_inputs;
  GcfChain chain; /* to convolve with; or a kernel for each input, to multiply by */

  GcfFrame *frame; /* to unpack, or a pack's source */
  GcfLevels levels;
  const GcfTarget *target;

  const GcfFunction *function;
  gpointer arguments; /* of that, or to solve with, or the n_items shares to blend; owned */
  const GcfRect *rects;
  gint n_rects, n_items;

  gpointer host; /* to read into */
  gsize size;
};

void gcf_pass_free (GcfPass *pass);

/* Runs and frees @passes, also those after one that fails. Sets *@path to that of each convolution;
 * the text is valid until gcf_engine_end(). */
gboolean gcf_evaluate (GcfEngine *engine, GcfPass *passes, const gchar **path, GError **error);

/* The passes on whole spectra, in spectra.c. They work in the memory of an input that is private.
 */

/* Reads @pixels if @image is NULL. */
gboolean gcf_spectra_transform (GcfEngine *engine, const GcfPixels *pixels, const GcfImage *image,
    GcfOperand *spectrum, GError **error);
gboolean gcf_spectra_multiply (GcfEngine *engine, GcfOperand *const *spectra, GcfChain kernels,
    GcfOperand *sum, GError **error);
gboolean gcf_spectra_invert (
    GcfEngine *engine, GcfOperand *spectrum, GcfOperand *padded, GError **error);

/* All three, with a product for each kernel of @chain: the staged path. */
gboolean gcf_spectra_convolve (GcfEngine *engine, const GcfPixels *pixels, const GcfImage *image,
    GcfChain chain, GcfOperand *result, GError **error);

/* In solve.c. The inputs of @pass are its planes, and perhaps its start. */
gboolean gcf_solve (GcfEngine *engine, const GcfPass *pass, GError **error);
