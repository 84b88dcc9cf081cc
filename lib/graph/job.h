/* A job: a short list of passes over images, which plain C builds and one evaluator runs.
 *
 *   GcfJob *job = gcf_job_new (engine, "blur", frame->timed);
 *   GcfOperand *image = gcf_job_unpack (job, frame, form);
 *   gcf_job_pack (job, gcf_job_convolve (job, image, chain), frame, &levels, target);
 *   return gcf_job_run (job, error);
 *
 * Building does no work and cannot fail. The operands that it returns belong to the job: take a
 * reference to use one afterwards. Frames, kernels, targets and rectangles are borrowed until the
 * job has run. */
#pragma once

#include "lib/device/function.h"
#include "lib/graph/frame.h"
#include "lib/graph/operand.h"
#include "lib/plan/groups.h"

typedef struct GcfJob GcfJob;

/* Holds the engine for this thread until the job is run or discarded. @label is a static name
 * for profilers. The work of a job that is @timed counts towards the stats' device time. */
GcfJob *gcf_job_new (GcfEngine *engine, const gchar *label, gboolean timed);

/* Runs the passes in order, and frees @job. The device may still be at work when it returns. */
gboolean gcf_job_run (GcfJob *job, GError **error);

/* Frees @job without running it. */
void gcf_job_discard (GcfJob *job);

/* Has the stats count a frame of @form if the job succeeds. */
void gcf_job_count_frame (GcfJob *job, const GcfForm *form);

/* Has the stats show @strategy, which it borrows. The path is then direct, unless the job has a
 * convolution. */
void gcf_job_name_strategy (GcfJob *job, const gchar *strategy);

/* Whether @operand is written, or will be by now in @job. */
gboolean gcf_job_can_read (const GcfJob *job, const GcfOperand *operand);

/* The channels of @frame, as the layout of @form has them. */
GcfOperand *gcf_job_unpack (GcfJob *job, GcfFrame *frame, GcfForm *form);

typedef struct {
  GcfFrame *frame;
  gdouble weight;
} GcfWeightedFrame;

/* The same for the sum of one or more frames of that format, each times its weight. It copies
 * @shares. */
GcfOperand *gcf_job_blend (
    GcfJob *job, const GcfWeightedFrame *shares, guint n_shares, GcfForm *form);

/* Applies @levels to @image, and writes it to @target in its layout's format. @source gives the mix
 * and what is only copied, and may be NULL if there is neither. */
void gcf_job_pack (GcfJob *job, GcfOperand *image, GcfFrame *source, const GcfLevels *levels,
    const GcfTarget *target);

/* By whichever route is cheapest. If that is staged, it is in the geometry of the image's form.
 * An empty @chain is the identity. */
GcfOperand *gcf_job_convolve (GcfJob *job, GcfOperand *image, GcfChain chain);

/* The same with one @kernel, or with none for NULL. */
GcfOperand *gcf_job_filter (GcfJob *job, GcfOperand *image, GcfKernel *kernel);

/* For a function to fill: an image of @form; one of @n_planes of floats, each no larger than a
 * frame; or @size bytes, which start at the data of its one raster. */
GcfOperand *gcf_job_new_image (GcfJob *job, GcfForm *form);
GcfOperand *gcf_job_new_floats (GcfJob *job, gint width, gint height, gint n_planes);
GcfOperand *gcf_job_new_buffer (GcfJob *job, gsize size);

/* A buffer that a function only writes, and that gcf_job_read() then has soonest. */
GcfOperand *gcf_job_new_result (GcfJob *job, gsize size);

/* A list of operands, which also ends at the first NULL. */
#define GCF_IMAGES(...) ((GcfOperand *[]){ __VA_ARGS__, NULL })

/* Runs the pointwise @function over @rects, on the rasters of @images. With no @rects it covers the
 * first raster. This and the next copy the @arguments, which are of the function's own type. */
void gcf_job_pointwise (GcfJob *job, const GcfFunction *function, gconstpointer arguments,
    GcfOperand *const *images, const GcfRect *rects, gint n_rects);

/* Runs the workgroup @function for each of @n_items, of which there may be none. Its arguments
 * begin with a GcfImage for each of @images, which the job fills in. */
void gcf_job_for_items (GcfJob *job, const GcfFunction *function, gconstpointer arguments,
    GcfOperand *const *images, guint n_items);

/* The job waits for the first @size bytes of @image to be at @host. */
void gcf_job_read (GcfJob *job, GcfOperand *image, gpointer host, gsize size);

/* Makes the float at the start of @image the gauge in the engine's stats. Nothing waits for it. */
void gcf_job_set_gauge (GcfJob *job, GcfOperand *image);

/* Solves as lib/device/solve.h defines, in @planes, a padded image of a circular form with a
 * channel for each. If there is a @start, of the same size, that is the target and there is no
 * pull. */
void gcf_job_solve (GcfJob *job, GcfKernel *kernel, GcfSolveWeights weights, GcfOperand *planes,
    GcfOperand *start, gboolean wants_blur);

/* A convolution's stages, for jobs that keep spectra or sum over them. */

/* @image padded as the geometry of @form says, and transformed. */
GcfOperand *gcf_job_transform (GcfJob *job, GcfOperand *image, GcfForm *form);

/* The sum of spectra[i] * kernels[i]. All the spectra have equal forms. */
GcfOperand *gcf_job_multiply (
    GcfJob *job, GcfOperand *const *spectra, GcfKernel *const *kernels, guint n_terms);

/* The padded image of @spectrum. */
GcfOperand *gcf_job_invert (GcfJob *job, GcfOperand *spectrum);
