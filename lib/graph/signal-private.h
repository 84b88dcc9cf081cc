/* What signal.c builds and values.c computes. */
#pragma once

#include "lib/graph/engine-private.h"
#include "lib/graph/signal.h"

typedef enum {
  GCF_ORIGIN_FORWARD, /* the transform of its frame */
  GCF_ORIGIN_PRODUCT, /* the sum of its inputs, each times its kernel */
  GCF_ORIGIN_INVERSE, /* of its one input */
  GCF_ORIGIN_GIVEN,   /* values that an application wrote */
} GcfOrigin;

typedef struct {
  GcfSignal *input;
  GcfKernel *kernel; /* NULL in an inverse */
} GcfTerm;

/* A signal's values in some form. */
typedef struct {
  GcfOperand *operand; /* or NULL */

  /* Values that were brought over from less padding are right only this far past the frame. */
  gboolean limited;
  GcfReach limit;
} GcfValues;

struct GcfSignal {
  gint refs;
  GcfOrigin origin;
  GcfFrame *frame; /* also supplies what is not filtered: copied alpha, and the mix */
  GcfForwardParams params;
  GcfForm *form;  /* in which it is read and ends a chain; a successor may ask for another */
  GcfReach reach; /* of the kernels applied so far */
  gboolean padded;
  gboolean edited; /* it stems from given values */

  /* Of the kernels so far. The last two are known only where they decide what becomes of alpha. */
  gboolean spreads;     /* some pixel reaches another, in space or in time */
  gboolean keeps_alpha; /* one of them is no blur */
  gboolean translucent; /* so is some frame that they spread */

  /* The last that were computed, by their layout's to_rgb, since branches may want both. Under the
   * engine's lock. */
  GcfValues values[2];
  GcfSignal *views[2]; /* of a stereo frame, once they are wanted; likewise */

  guint n_terms, centre;
  GcfTerm terms[];
};

/* A successor of @like in @form, with a reference of its own to that, and empty terms. */
GcfSignal *gcf_signal_new (const GcfSignal *like, GcfOrigin origin, GcfForm *form, guint n_terms);
