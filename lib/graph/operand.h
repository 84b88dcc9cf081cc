/* An image that passes write and read. It has no memory until the pass that writes it has run, and
 * gives that back with its last reference, so a long job needs no more than its widest step. */
#pragma once

#include "lib/device/backend.h"
#include "lib/plan/geometry.h"

typedef enum {
  GCF_EXTENT_FRAME,    /* each channel at its own size */
  GCF_EXTENT_PADDED,   /* each as its transform has it */
  GCF_EXTENT_SPECTRUM, /* likewise, with two floats for each bin */
} GcfExtent;

/* Reference-counted. All but the count is under its engine's lock. */
typedef struct {
  GcfForm *form;
  GcfBlock *block; /* NULL until it is written */
  GcfImage image;

  /*< private >*/
  GcfExtent extent;
  guint64 job; /* the serial of the one that writes it */
  gint refs;
} GcfOperand;

/* Takes a reference of its own to @form. */
GcfOperand *gcf_operand_new (GcfForm *form, GcfExtent extent);

GcfOperand *gcf_operand_ref (GcfOperand *operand);
void gcf_operand_unref (GcfOperand *operand);

/* Whether the caller has the only reference, and may work in its memory. */
gboolean gcf_operand_is_private (GcfOperand *operand);

/* Gives it memory, unless it has some. */
gboolean gcf_operand_allocate (GcfOperand *operand, GcfBackend *backend, GError **error);

/* Gives it the memory and contents of @other, which is left with none. */
void gcf_operand_take_over (GcfOperand *operand, GcfOperand *other);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcfOperand, gcf_operand_unref)
