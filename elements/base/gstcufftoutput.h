/* The base of the elements that give frames out. It finds the memory that their engine writes
 * fastest, passes the metas on, and keeps the stats. */
#pragma once

#include "elements/base/gstcufftelement.h"
#include "elements/memory/gstcufftoutlet.h"

#define GST_TYPE_CUFFT_OUTPUT (gst_cufft_output_get_type ())
G_DECLARE_DERIVABLE_TYPE (GstCufftOutput, gst_cufft_output, GST, CUFFT_OUTPUT, GstCufftElement)

/* How much of its input a frame's work changes. The less, the more of the input may go out. */
typedef enum {
  GST_CUFFT_CHANGE_ALL,
  GST_CUFFT_CHANGE_PARTS,   /* edit() gets the input, if it is writable and suits downstream */
  GST_CUFFT_CHANGE_NOTHING, /* the input passes if it suits downstream, or else draw() copies it */
} GstCufftChange;

/* One input buffer on its way through. */
typedef struct {
  GstBuffer *input, *output; /* the same, for work in place */

  /* Set by take(). */
  GcfEngine *engine;
  GstCufftPicture picture;      /* in the input; for a signal, in the output */
  const GstCufftChoice *choice; /* if the element has settings */
  GcfSignal *signal;            /* owned, if the input is one */
  GstCufftChange change;
} GstCufftWork;

struct _GstCufftOutputClass {
  GstCufftElementClass parent_class;

  /* The picture does not move, so even metas about its size and orientation still hold. */
  gboolean keeps_metas;

  /* Reads the input. By default that is a signal: padded if @takes_padded, else a spectrum. */
  gboolean (*take) (GstCufftOutput *self, GstCufftWork *work, GError **error);
  gboolean takes_padded;

  /* Fills @target, which has the output caps' format and the picture's size. */
  gboolean (*draw) (
      GstCufftOutput *self, const GstCufftWork *work, const GcfTarget *target, GError **error);

  /* In place of draw(), while the element is in place, or for a change of parts. Its buffer is
   * writable; in the first case its memory may not be. */
  gboolean (*edit) (GstCufftOutput *self, const GstCufftWork *work, GError **error);
};

/* The streaming thread's. */
GstCufftOutlet *gst_cufft_output_get_outlet (GstCufftOutput *self);

/* Whether @buffer, a frame that is on its way here, may go out as it is. If so, the stats count it.
 */
gboolean gst_cufft_output_admit_unfiltered (
    GstCufftOutput *self, GcfEngine *engine, const GstCufftPicture *picture, GstBuffer *buffer);
