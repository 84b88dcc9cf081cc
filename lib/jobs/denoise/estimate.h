/* Works out a colour's GcfNoise. What changes from frame to frame in the quietest probes is taken
 * at its word. What stays may be noise that an encoder froze, or fine texture, and is trusted only
 * so far. */
#pragma once

#include "lib/jobs/denoise/survey.h"

/* What is left of a frame's fresh noise in the next one's, and the most that it may be, as a
 * multiple of the picture's. */
#define MEMORY 0.95f
#define MOST_FRESH 1.3f

/* The picture's quiet probes have some of the scene too, so up to this many times the fresh noise
 * is not taken as a sign of frozen noise. */
#define SCENE_MARGIN 1.7f

/* Blotchy frozen noise is taken to be this much stronger than where it is quietest, but no stronger
 * than a clean picture can bear to lose. */
#define BLOTCHY_FACTOR 7
#define HARMLESS (13 * CODE_POWER)

/* With this much fresh noise, frames are no repeats, so what stays is likelier to be texture. */
#define NEW_EXPOSURE (0.5f * CODE_POWER)

/* The median change is up to this many times the quiet ones in even noise. Each more adds a
 * multiple of the fresh noise, up to a limit. */
#define EVEN_SPREAD 1.4f
#define PATCHY_FACTOR 6
#define MOST_PATCHY 2.75f

/* Leaves what is frozen in the total. A frame with little that is new, such as a repeat, does not
 * undo what earlier ones showed. But nothing is taken to be noisier than the picture is. */
GCF_INLINE void
split_noise (const Survey *survey, GcfNoise *noise, const GcfNoise *before)
{
  GCF_FOR_OWN_INDICES (i, 0, GCF_NOISE_BINS * GCF_NOISE_LEVELS) {
    const gint bin = i / GCF_NOISE_LEVELS, level = i % GCF_NOISE_LEVELS;
    const gfloat picture = surveyed_power (survey, GCF_PROBE_PICTURE, bin, level);
    const gfloat most = MOST_FRESH * picture *
        gcf_exp2 (limit_rise (survey->floors[GCF_PROBE_PICTURE], level, STEEP_RISE) -
            survey->limits[GCF_PROBE_PICTURE][level]);
    const gfloat change = is_drawn (survey, GCF_PROBE_CHANGE)
        ? 0
        : surveyed_power (survey, GCF_PROBE_CHANGE, bin, level);
    const gfloat fresh = before ? MIN (MAX (change, MEMORY * before->fresh[bin][level]), most) : 0;

    noise->fresh[bin][level] = fresh;
    noise->total[bin][level] = MAX (picture - SCENE_MARGIN * fresh, 0);
  }
  gcf_barrier ();
}

/* An encoder keeps the noise of some blocks and drops that of others, so most change more than the
 * quietest do. Returns the multiple of the quietest level's noise that this adds. */
GCF_INLINE gfloat
find_patchiness (const Survey *survey)
{
  const gint kind = GCF_PROBE_CHANGE;
  gfloat sum = 0, count = 0;

  for (gint level = 0; level < GCF_NOISE_LEVELS; level++) {
    if (survey->floors[kind][level] < INFINITY) {
      sum += (gfloat) survey->counts[kind][level] *
          (survey->medians[level] - survey->floors[kind][level]);
      count += (gfloat) survey->counts[kind][level];
    }
  }
  return gcf_clamp (
      PATCHY_FACTOR * (gcf_exp2 (sum / MAX (count, 1)) - EVEN_SPREAD), 0, MOST_PATCHY);
}

/* A level's mean power, and its white part: the finest quarter of the bins, which few scenes reach.
 * A pattern has only some of those, so the weakest corner limits it. */
typedef struct {
  gfloat mean, white;
} Powers;

GCF_INLINE Powers
sum_up (const gfloat (*powers)[GCF_NOISE_LEVELS], gint level)
{
  const gint half = GCF_TILE_STEP / 2;
  Powers sums = { 0, 0 };
  gfloat least = INFINITY;

  for (gint bin = 0; bin < GCF_NOISE_BINS; bin++)
    sums.mean += powers[bin][level] / GCF_NOISE_BINS;
  for (gint square = 0; square < 4; square++) {
    const gint bin = (half + square / 2 * 2) * GCF_TILE_STEP + half + square % 2 * 2,
               below = bin + GCF_TILE_STEP;
    const gfloat sum = powers[bin][level] + powers[bin + 1][level] + powers[below][level] +
        powers[below + 1][level];

    sums.white += sum / 16;
    least = MIN (least, sum / 4);
  }
  sums.white = MIN (sums.white, 4 * least);
  return sums;
}

/* The white part of what is frozen counts in full in a still picture. The rest is blotchy, as
 * compressed noise is, which has lost its finer grain in the quietest tiles. But texture is blotchy
 * too, and the likelier cause where there is much other noise. Returns the mean of the total. */
GCF_INLINE gfloat
weigh_frozen (const Survey *survey, GcfNoise *noise, gint level, gfloat white_squared)
{
  const Powers frozen = sum_up (noise->total, level), fresh = sum_up (noise->fresh, level);
  const gfloat blotchy = MAX (frozen.mean - frozen.white, 0) + LEAST_POWER;
  const gfloat doubt = 2 * (frozen.white + fresh.mean) / blotchy;
  const gboolean drawn = is_drawn (survey, GCF_PROBE_PICTURE);
  const gfloat room = drawn ? 0 : MAX (HARMLESS * white_squared - 2 * fresh.mean, 0);
  const gfloat factor = MIN (BLOTCHY_FACTOR / (1 + doubt * doubt), room / blotchy);
  const gfloat to_quietest = gcf_exp2 (limit_rise (survey->floors[GCF_PROBE_CHANGE], level, 0) -
      survey->limits[GCF_PROBE_CHANGE][level]);
  const gfloat claimed = frozen.white * MAX (factor, 1) + blotchy * factor + LEAST_POWER;
  const gfloat trust = drawn || fresh.mean > NEW_EXPOSURE * white_squared
      ? MIN ((room + fresh.mean) / claimed, 1)
      : 1;
  const gfloat patchy = find_patchiness (survey) * fresh.white * to_quietest;
  gfloat sum = 0;

  for (gint bin = 0; bin < GCF_NOISE_BINS; bin++) {
    const gfloat power = noise->total[bin][level], white = MIN (power, frozen.white);
    const gfloat grain = (gfloat) MIN (2 + bin / GCF_TILE_STEP + bin % GCF_TILE_STEP, 7) / 5;

    noise->total[bin][level] = noise->fresh[bin][level] + patchy +
        trust * (white * MAX (factor, 1) + (power - white) * factor * grain);
    sum += noise->total[bin][level];
  }
  return sum / GCF_NOISE_BINS;
}

GCF_INLINE void
measure_noise (const GcfDenoiseArguments *arguments, gint colour, GcfNoise *noise)
{
  const GcfRaster *seen = gcf_denoise_raster (arguments, &arguments->now.seen, colour);
  const GcfProbe *probes = gcf_denoise_probes (arguments, colour);
  const gint n_probes =
      gcf_count_probes_along (seen->width) * gcf_count_probes_along (seen->height);
  GCF_SHARED Survey survey;

  survey_init (&survey, probes, n_probes);
  find_floors (&survey, n_probes);

  const gboolean cut = arguments->has_past && find_cut (&survey, n_probes);
  const gboolean follows = arguments->has_past && !cut;
  find_spectra (&survey, probes, n_probes);
  split_noise (&survey, noise, follows ? gcf_denoise_noise (&arguments->before, colour) : NULL);
  GCF_FOR_OWN_INDICES (level, 0, GCF_NOISE_LEVELS)
    survey.means[level] = weigh_frozen (&survey, noise, level, arguments->white * arguments->white);
  gcf_barrier ();
  if (GCF_LOCAL_ID == 0) {
    gfloat sum = 0;

    for (gint level = 0; level < GCF_NOISE_LEVELS; level++)
      sum += survey.means[level] * (gfloat) survey.counts[GCF_PROBE_PICTURE][level];
    noise->cut = cut;
    noise->deviation =
        gcf_root (sum / (gfloat) MAX (count_all_levels (&survey, GCF_PROBE_PICTURE), 1));
  }
}

GCF_INLINE void
gcf_estimate_item (const GcfDenoiseArguments *arguments, gint colour)
{
  GcfNoise *noise = gcf_denoise_noise (&arguments->now, colour);
  const gfloat given = arguments->deviation, strength = arguments->strengths[colour];
  GCF_SHARED GcfNoise measured;

  measure_noise (arguments, colour, &measured);
  if (GCF_LOCAL_ID == 0) {
    noise->cut = measured.cut;
    noise->deviation = given > 0 ? given : measured.deviation;
  }
  GCF_FOR_OWN_INDICES (i, 0, GCF_NOISE_BINS * GCF_NOISE_LEVELS) {
    const gint bin = i / GCF_NOISE_LEVELS, level = i % GCF_NOISE_LEVELS;
    const gfloat total = given > 0 ? given * given : measured.total[bin][level];

    noise->fresh[bin][level] = given > 0 ? total : measured.fresh[bin][level];
    noise->total[bin][level] = total * strength * strength + LEAST_POWER;
  }
}
