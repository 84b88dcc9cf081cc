#include "lib/jobs/motion/motion.h"

#include "lib/jobs/motion/flow.h"
#include "lib/jobs/motion/shrink.h"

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

GcfOperand *
gcf_job_shrink (GcfJob *job, GcfOperand *image, gint channel, gint factor)
{
  for (; factor > 1; factor /= MIN (factor, GCF_MOST_SHRINKING), channel = 0) {
    const GcfChannel *size = &image->form->layout.channels[channel];
    const gint step = MIN (factor, GCF_MOST_SHRINKING), height = divide_up (size->height, step);
    GcfOperand *small = gcf_job_new_floats (job, divide_up (size->width, step), height, 1);
    GcfShrinkArguments arguments = { .channel = channel, .step = step };

    /* A box, filtered by a triangle. */
    for (gint i = 0; i < 2 * step - 1; i++) {
      for (gint j = 0; j < step; j++)
        arguments.taps[i + j] +=
            (gfloat) (step - ABS (i + 1 - step)) / (gfloat) (step * step * step);
    }
    gcf_job_for_items (job, &gcf_shrink_function, &arguments, GCF_IMAGES (image, small),
        height * divide_up (size->width, GCF_SHRINK_STRIDE));
    image = small;
  }
  return image;
}

void
gcf_pyramid_build (GcfPyramid *pyramid, GcfJob *job, GcfOperand *image, gint channel)
{
  const GcfChannel *size = &image->form->layout.channels[channel];

  pyramid->n_levels = gcf_pyramid_count_levels (size->width, size->height);
  for (gint i = 0; i < pyramid->n_levels; i++)
    pyramid->levels[i] = image =
        gcf_operand_ref (gcf_job_shrink (job, image, i > 0 ? 0 : channel, 2));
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
    const GcfFlowArguments arguments = { .has_coarser = coarser != NULL,
      .noise_share = FIRST_NOISE * powf (LATER_NOISE, (gfloat) level) };
    const gint width = divide_up (size->width, GCF_FLOW_STEP) + 1;
    const gint height = divide_up (size->height, GCF_FLOW_STEP) + 1;
    GcfOperand *flow = gcf_job_new_floats (job, width, height, 2);

    gcf_job_for_items (job, &gcf_flow_function, &arguments,
        GCF_IMAGES (flow, now->levels[level], before->levels[level], noise, coarser),
        height * divide_up (width, GCF_FLOW_RUN));
    coarser = flow;
  }
  return coarser;
}
