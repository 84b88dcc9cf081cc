#include "lib/jobs/motion/motion.h"

#include "lib/jobs/motion/flow.h"
#include "lib/jobs/motion/halve.h"

#define LEAST_LEVELS 3
#define LEAST_SIDE 12

/* What is left of white noise's variance in the first level, and after each later halving. */
#define FIRST_NOISE 0.1f
#define LATER_NOISE 0.3f

gint
gcf_pyramid_count_levels (gint width, gint height)
{
  gint count = LEAST_LEVELS;

  while (count < GCF_MAX_LEVELS && divide_up (MIN (width, height), 2 << count) >= LEAST_SIDE)
    count++;
  return count;
}

void
gcf_pyramid_build (GcfPyramid *pyramid, GcfJob *job, GcfOperand *image, gint channel, gint n_levels)
{
  for (gint n = pyramid->n_levels; n < n_levels; n++) {
    GcfOperand *large = n > 0 ? pyramid->levels[n - 1] : image;
    const GcfHalveArguments arguments = { .channel = n > 0 ? 0 : channel };
    const GcfChannel *size = &large->form->layout.channels[arguments.channel];
    const gint width = divide_up (size->width, 2), height = divide_up (size->height, 2);
    GcfOperand *level = gcf_job_new_floats (job, width, height, 1);

    gcf_job_for_items (job, &gcf_halve_function, &arguments, GCF_IMAGES (large, level), height);
    pyramid->levels[pyramid->n_levels++] = gcf_operand_ref (level);
  }
}

void
gcf_pyramid_clear (GcfPyramid *pyramid)
{
  while (pyramid->n_levels > 0)
    gcf_operand_unref (pyramid->levels[--pyramid->n_levels]);
}

GcfOperand *
gcf_motion_find (GcfJob *job, const GcfPyramid *now, const GcfPyramid *before, GcfOperand *noise)
{
  GcfOperand *coarser = NULL;

  for (gint level = now->n_levels - 1; level >= 0; level--) {
    const GcfChannel *size = now->levels[level]->form->layout.channels;
    const GcfFlowArguments arguments = { coarser != NULL,
      FIRST_NOISE * powf (LATER_NOISE, (gfloat) level) };
    GcfOperand *flow = gcf_job_new_floats (job, divide_up (size->width, GCF_FLOW_STEP) + 1,
        divide_up (size->height, GCF_FLOW_STEP) + 1, 2);

    gcf_job_pointwise (job, &gcf_flow_function, &arguments,
        GCF_IMAGES (flow, now->levels[level], before->levels[level], noise, coarser), NULL, 0);
    coarser = flow;
  }
  return coarser;
}
