/* The passes that carry out a defocus's plan. */
#pragma once

#include "lib/graph/job.h"
#include "lib/jobs/defocus-plan.h"

G_BEGIN_DECLS

/* Completes @result, which has the ground if @plan has one, from the layers of @frame. The plan's
 * table has been sent. One layer's images are alive at a time. @stamps keeps what is made of
 * @kernel for this layout, with direct keys and values for g_free(). Fails where gcf_form_new() or
 * gcf_stamp_new() does. */
gboolean gcf_job_lay_layers (GcfJob *job, const GcfDefocusPlan *plan, GcfKernel *kernel,
    GHashTable *stamps, GcfOperand *frame, GcfOperand *places, GcfOperand *result,
    GcfFastLength fast_length, GError **error);

G_END_DECLS
