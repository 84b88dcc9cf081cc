/* Taps as a short sum of terms, each a column times a row. A Gaussian or a box is one term, an
 * unsharp mask two, and a Laplacian of Gaussian three. */
#pragma once

#include "lib/kernel/taps.h"

G_BEGIN_DECLS

#define GCF_MAX_RANK 4

typedef struct {
  gint rank;
  gdouble *columns[GCF_MAX_RANK], *rows[GCF_MAX_RANK]; /* no value of a row is past ±1 */
  gdouble magnitude;                                   /* the sum of |k| */
  gdouble residues[GCF_MAX_RANK]; /* the same for what each term and those before it leave */

  /* If the taps are one term and this much more at their anchor, as an unsharp mask is; else 0.
   * The second term is then that one tap. */
  gdouble spike;
} GcfFactors;

/* The terms of single-plane @taps, to be freed with g_free(). NULL if so few leave more than a
 * small part of them, or they are very large. Without a spike, the strongest comes first. */
GcfFactors *gcf_factors_find (const GcfTaps *taps);

G_END_DECLS
