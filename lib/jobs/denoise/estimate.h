/* Works out a colour's GcfNoise from its probes.
 *
 * Noise is everywhere, so at each brightness the quietest probes have little else. What changes
 * there from frame to frame is taken at its word. What stays may be noise that an encoder froze, or
 * fine texture, and is trusted only so far. Powers are handled as their logarithms, to base 2. */
#pragma once

#include "lib/device/workgroup.h"
#include "lib/jobs/denoise/private.h"

#include <string.h>

#define N_BUCKETS 128
#define BUCKETS_AN_OCTAVE 4
#define LOWEST_OCTAVE (-32)

/* This part of a level's probes lies below its floor. Those up to a little above give the spectrum.
 */
#define QUIET_PART 0.125f
#define ABOVE_FLOOR 0.3f

/* Changes say nothing if there are less than this many for each probe of the picture. */
#define LEAST_CHANGES 0.4f

/* A probe with this many times its floor shows the scene. It was foreseen if its change has less
 * than a part of that excess. After a cut few were. */
#define BUSY 4
#define FORESEEN_REST 0.3f
#define LEAST_FORESEEN 0.5f
#define LEAST_BUSY 8

/* How much the floor may rise from one level to the next, in changes and in a picture. There a
 * level that is all texture would pass for noise. */
#define STEEP_RISE 1.0f
#define GENTLE_RISE 0.7f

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

/* The median change is up to this many times the quiet ones in even noise. Each more adds a
 * multiple of the fresh noise, up to a limit. */
#define EVEN_SPREAD 1.4f
#define PATCHY_FACTOR 6
#define MOST_PATCHY 2.75f

/* The mean logarithm of a probe's power falls short of that of its mean by this. */
#define LOGARITHM_BIAS 0.39f

typedef struct {
  gint buckets[GCF_PROBE_KINDS][GCF_NOISE_LEVELS][N_BUCKETS];
  gint counts[GCF_PROBE_KINDS][GCF_NOISE_LEVELS], n_chosen[GCF_PROBE_KINDS];
  gfloat floors[GCF_PROBE_KINDS][GCF_NOISE_LEVELS];
  gfloat limits[GCF_PROBE_KINDS][GCF_NOISE_LEVELS]; /* those, with their rise limited */
  gfloat medians[GCF_PROBE_KINDS][GCF_NOISE_LEVELS];
  gfloat weights[GCF_PROBE_KINDS][GCF_MAX_PROBES];
  gfloat spectra[GCF_PROBE_KINDS * GCF_NOISE_BINS]; /* powers, for a limit of 0 */
  gint n_busy, n_foreseen;
  gfloat means[GCF_NOISE_LEVELS];
} Survey;

/* To within 0.05, from the bits of a float, so that the host can vectorise it. */
GCF_INLINE gfloat
rough_log2 (gfloat value)
{
  gint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return (gfloat) bits / (1 << 23) - 126.943f;
}

GCF_INLINE gint
count_all_levels (const Survey *survey, gint kind)
{
  gint count = 0;

  for (gint level = 0; level < GCF_NOISE_LEVELS; level++)
    count += survey->counts[kind][level];
  return count;
}

/* Infinite where there are too few probes to tell. */
GCF_INLINE gfloat
find_quantile (const Survey *survey, gint kind, gint level, gfloat part)
{
  const gint *buckets = survey->buckets[kind][level], count = survey->counts[kind][level];
  const gint n_all = count_all_levels (survey, kind);
  gfloat wanted = part * (gfloat) count;
  gint i = 0;

  if (count < CLAMP (n_all / 16, 2, 12) ||
      (gfloat) n_all < LEAST_CHANGES * (gfloat) count_all_levels (survey, GCF_PROBE_PICTURE))
    return INFINITY;
  for (; wanted > (gfloat) buckets[i]; i++)
    wanted -= (gfloat) buckets[i];
  return LOWEST_OCTAVE + ((gfloat) i + wanted / (gfloat) buckets[i]) / BUCKETS_AN_OCTAVE;
}

/* A level without a floor is taken to be like the nearest with one. */
GCF_INLINE gfloat
limit_rise (const gfloat *floors, gint level, gfloat rise)
{
  gint nearest = -GCF_NOISE_LEVELS;
  gfloat limit = INFINITY;

  for (gint i = 0; i < GCF_NOISE_LEVELS; i++)
    nearest = floors[i] < INFINITY && ABS (i - level) < ABS (nearest - level) ? i : nearest;
  for (gint i = 0; i < GCF_NOISE_LEVELS; i++)
    limit = MIN (limit, floors[i] + rise * (gfloat) ABS (i - nearest));
  return limit < INFINITY ? limit : 2 * LOWEST_OCTAVE;
}

GCF_INLINE void
find_floors (Survey *survey, const GcfProbe *probes, gint n_probes)
{
  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * n_probes) {
    const GcfProbe *probe = &probes[i / GCF_PROBE_KINDS];
    const gint kind = i % GCF_PROBE_KINDS;

    if (probe->noisy[kind]) {
      const gfloat place = (rough_log2 (probe->energies[kind]) - LOWEST_OCTAVE) * BUCKETS_AN_OCTAVE;

      gcf_count_up (
          &survey->buckets[kind][probe->level][(gint) gcf_clamp (place, 0, N_BUCKETS - 1)]);
      gcf_count_up (&survey->counts[kind][probe->level]);
    }
  }
  gcf_barrier ();
  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * GCF_NOISE_LEVELS) {
    const gint kind = i / GCF_NOISE_LEVELS, level = i % GCF_NOISE_LEVELS;

    survey->floors[kind][level] = find_quantile (survey, kind, level, QUIET_PART);
    survey->medians[kind][level] = find_quantile (survey, kind, level, 0.5f);
  }
  gcf_barrier ();
  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * GCF_NOISE_LEVELS) {
    const gint kind = i / GCF_NOISE_LEVELS, level = i % GCF_NOISE_LEVELS;

    survey->limits[kind][level] = limit_rise (
        survey->floors[kind], level, kind == GCF_PROBE_CHANGE ? STEEP_RISE : GENTLE_RISE);
  }
  gcf_barrier ();
}

GCF_INLINE gboolean
find_cut (Survey *survey, const GcfProbe *probes, gint n_probes)
{
  GCF_FOR_OWN_INDICES (i, 0, n_probes) {
    const gfloat quiet = gcf_exp2 (survey->limits[GCF_PROBE_PICTURE][probes[i].level]);
    const gfloat *energies = probes[i].energies, scene = energies[GCF_PROBE_PICTURE] - quiet;

    if (scene > (BUSY - 1) * quiet + CODE_POWER) {
      gcf_count_up (&survey->n_busy);
      if (energies[GCF_PROBE_CHANGE] - quiet < FORESEEN_REST * scene)
        gcf_count_up (&survey->n_foreseen);
    }
  }
  gcf_barrier ();
  return survey->n_busy >= LEAST_BUSY &&
      (gfloat) survey->n_foreseen < LEAST_FORESEEN * (gfloat) survey->n_busy;
}

/* A mean of logarithms pays little heed to a few probes with an edge in them. */
GCF_INLINE void
find_spectra (Survey *survey, const GcfProbe *probes, gint n_probes, gint n_kinds)
{
  gfloat sums[GCF_IS_DEVICE ? 1 : GCF_PROBE_KINDS * GCF_NOISE_BINS] = { 0 };

  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * n_probes) {
    const GcfProbe *probe = &probes[i / GCF_PROBE_KINDS];
    const gint kind = i % GCF_PROBE_KINDS;

    if (probe->noisy[kind] &&
        rough_log2 (probe->energies[kind]) < survey->limits[kind][probe->level] + ABOVE_FLOOR) {
      survey->weights[kind][i / GCF_PROBE_KINDS] = 1;
      gcf_count_up (&survey->n_chosen[kind]);
    }
  }
  gcf_barrier ();
  for (gint kind = 0; kind < n_kinds; kind++) {
    const gint first = kind * GCF_NOISE_BINS, end = first + GCF_NOISE_BINS;

    for (gint i = 0; i < n_probes; i++) {
      const gfloat limit = survey->limits[kind][probes[i].level], weight = survey->weights[kind][i];

      GCF_FOR_OWN_INDICES (bin, first, end)
        sums[GCF_IS_DEVICE ? 0 : bin] +=
            weight * (MAX (rough_log2 (probes[i].powers[bin]) - limit, -12));
    }
    GCF_FOR_OWN_INDICES (bin, first, end) {
      const gfloat mean = sums[GCF_IS_DEVICE ? 0 : bin] / (gfloat) MAX (survey->n_chosen[kind], 1);

      survey->spectra[bin] = gcf_exp2 (mean + LOGARITHM_BIAS);
    }
  }
  gcf_barrier ();
}

/* The lowest frequency has lost the mean, and holds the scene's shading, so its neighbours stand in
 * for it. */
GCF_INLINE gfloat
surveyed_power (const Survey *survey, gint kind, gint bin, gint level)
{
  const gfloat *spectrum = &survey->spectra[kind * GCF_NOISE_BINS];

  return gcf_exp2 (survey->limits[kind][level]) *
      (bin > 0 ? spectrum[bin] : (spectrum[1] + spectrum[GCF_TILE_STEP]) * 0.45f);
}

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
    const gfloat change = surveyed_power (survey, GCF_PROBE_CHANGE, bin, level);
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
          (survey->medians[kind][level] - survey->floors[kind][level]);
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

/* The white part of what is frozen counts in full. The rest is blotchy, as compressed noise is,
 * which has lost its finer grain in the quietest tiles. But texture is blotchy too, and the
 * likelier cause where there is much other noise. Returns the mean of the total. */
GCF_INLINE gfloat
weigh_frozen (const Survey *survey, GcfNoise *noise, gint level, gfloat white_squared)
{
  const Powers frozen = sum_up (noise->total, level), fresh = sum_up (noise->fresh, level);
  const gfloat blotchy = MAX (frozen.mean - frozen.white, 0) + LEAST_POWER;
  const gfloat doubt = 2 * (frozen.white + fresh.mean) / blotchy;
  const gfloat room = MAX (HARMLESS * white_squared - 2 * fresh.mean, 0);
  const gfloat factor = MIN (BLOTCHY_FACTOR / (1 + doubt * doubt), room / blotchy);
  const gfloat to_quietest = gcf_exp2 (limit_rise (survey->floors[GCF_PROBE_CHANGE], level, 0) -
      survey->limits[GCF_PROBE_CHANGE][level]);
  const gfloat patchy = find_patchiness (survey) * fresh.white * to_quietest;
  gfloat sum = 0;

  for (gint bin = 0; bin < GCF_NOISE_BINS; bin++) {
    const gfloat power = noise->total[bin][level], white = MIN (power, frozen.white);
    const gfloat grain = (gfloat) MIN (2 + bin / GCF_TILE_STEP + bin % GCF_TILE_STEP, 7) / 5;

    noise->total[bin][level] = noise->fresh[bin][level] + patchy + white * MAX (factor, 1) +
        (power - white) * factor * grain;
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

  GCF_FOR_OWN_INDICES (i, 0, (gint) (sizeof survey / sizeof (gint)))
    memset ((gint *) &survey + i, 0, sizeof (gint));
  gcf_barrier ();
  find_floors (&survey, probes, n_probes);

  const gboolean cut = arguments->has_past && find_cut (&survey, probes, n_probes);
  const gboolean follows = arguments->has_past && !cut;
  find_spectra (&survey, probes, n_probes, follows ? GCF_PROBE_KINDS : 1);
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

  measure_noise (arguments, colour, noise);
  if (given > 0 && GCF_LOCAL_ID == 0)
    noise->deviation = given;
  GCF_FOR_OWN_INDICES (i, 0, GCF_NOISE_BINS * GCF_NOISE_LEVELS) {
    const gint bin = i / GCF_NOISE_LEVELS, level = i % GCF_NOISE_LEVELS;

    if (given > 0)
      noise->total[bin][level] = noise->fresh[bin][level] = given * given;
    noise->total[bin][level] = noise->total[bin][level] * strength * strength + LEAST_POWER;
  }
}
