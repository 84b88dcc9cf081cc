/* What a colour's probes show. Noise is everywhere, so at each brightness the quietest have little
 * else. Floors and limits are logarithms of powers, to base 2. */
#pragma once

#include "lib/device/workgroup.h"
#include "lib/jobs/denoise/private.h"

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

/* The mean logarithm of a probe's power falls short of that of its mean by this. */
#define LOGARITHM_BIAS 0.39f

/* A bin counts as no more than this many octaves below its level's limit. */
#define DEEPEST 12

#define PROBES_AT_ONCE 64

typedef struct {
  gint buckets[GCF_PROBE_KINDS][GCF_NOISE_LEVELS][N_BUCKETS];
  gint counts[GCF_PROBE_KINDS][GCF_NOISE_LEVELS], n_chosen[GCF_PROBE_KINDS];
  gint n_with_gaps[GCF_PROBE_KINDS];
  gfloat floors[GCF_PROBE_KINDS][GCF_NOISE_LEVELS];
  gfloat limits[GCF_PROBE_KINDS][GCF_NOISE_LEVELS]; /* those, with their rise limited */
  gfloat medians[GCF_NOISE_LEVELS];                 /* of the changes */
  GcfProbeSummary probes[GCF_MAX_PROBES];
  gfloat depths[GCF_PROBE_KINDS][GCF_MAX_PROBES];   /* the deepest, if the probe is chosen */
  gfloat spectra[GCF_PROBE_KINDS * GCF_NOISE_BINS]; /* powers, for a limit of 0 */
  gint n_busy, n_foreseen;
  gfloat means[GCF_NOISE_LEVELS];
} Survey;

GCF_INLINE gint
count_all_levels (const Survey *survey, gint kind)
{
  gint count = 0;

  for (gint level = 0; level < GCF_NOISE_LEVELS; level++)
    count += survey->counts[kind][level];
  return count;
}

/* Whether most of what looks like noise has gaps, and so is text or graphics. */
GCF_INLINE gboolean
is_drawn (const Survey *survey, gint kind)
{
  return 2 * survey->n_with_gaps[kind] > count_all_levels (survey, kind);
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
survey_init (Survey *survey, const GcfProbe *probes, gint n_probes)
{
  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * GCF_NOISE_LEVELS * N_BUCKETS)
    survey->buckets[i / N_BUCKETS / GCF_NOISE_LEVELS][i / N_BUCKETS % GCF_NOISE_LEVELS]
                   [i % N_BUCKETS] = 0;
  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * GCF_NOISE_LEVELS)
    survey->counts[i / GCF_NOISE_LEVELS][i % GCF_NOISE_LEVELS] = 0;
  GCF_FOR_OWN_INDICES (kind, 0, GCF_PROBE_KINDS)
    survey->n_chosen[kind] = survey->n_with_gaps[kind] = 0;
  if (GCF_LOCAL_ID == 0)
    survey->n_busy = survey->n_foreseen = 0;
  GCF_UNROLLED
  for (gint first = 0; first < GCF_MAX_PROBES; first += GCF_N_THREADS)
    survey->probes[first + GCF_LOCAL_ID] = probes[MIN (first + GCF_LOCAL_ID, n_probes - 1)].summary;
  gcf_barrier ();
}

GCF_INLINE void
find_floors (Survey *survey, gint n_probes)
{
  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * n_probes) {
    const GcfProbeSummary *probe = &survey->probes[i / GCF_PROBE_KINDS];
    const gint kind = i % GCF_PROBE_KINDS;

    if (probe->noisy[kind]) {
      const gfloat place =
          (gcf_rough_log2 (probe->energies[kind]) - LOWEST_OCTAVE) * BUCKETS_AN_OCTAVE;

      gcf_count_up (
          &survey->buckets[kind][probe->level][(gint) gcf_clamp (place, 0, N_BUCKETS - 1)]);
      gcf_count_up (&survey->counts[kind][probe->level]);
      if (probe->has_gaps[kind])
        gcf_count_up (&survey->n_with_gaps[kind]);
    }
  }
  gcf_barrier ();
  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * GCF_NOISE_LEVELS) {
    const gint kind = i / GCF_NOISE_LEVELS, level = i % GCF_NOISE_LEVELS;

    survey->floors[kind][level] = find_quantile (survey, kind, level, QUIET_PART);
    if (kind == GCF_PROBE_CHANGE)
      survey->medians[level] = find_quantile (survey, kind, level, 0.5f);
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
find_cut (Survey *survey, gint n_probes)
{
  const GcfProbeSummary *probes = survey->probes;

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
find_spectra (Survey *survey, const GcfProbe *probes, gint n_probes)
{
  enum {
    N_OWN = GCF_IS_DEVICE ? 1 : GCF_NOISE_BINS
  };
  const gint n_padded = round_up (n_probes, PROBES_AT_ONCE);

  GCF_FOR_OWN_INDICES (i, 0, GCF_PROBE_KINDS * n_padded) {
    const gint kind = i % GCF_PROBE_KINDS, index = i / GCF_PROBE_KINDS;
    const GcfProbeSummary *probe = &survey->probes[index];
    const gfloat limit = survey->limits[kind][probe->level];
    const gboolean chosen = index < n_probes && probe->noisy[kind] &&
        gcf_rough_log2 (probe->energies[kind]) < limit + ABOVE_FLOOR;

    survey->depths[kind][index] = chosen ? limit - DEEPEST : INFINITY;
    if (chosen)
      gcf_count_up (&survey->n_chosen[kind]);
  }
  gcf_barrier ();

  /* On a device each thread has one bin, and many probes' loads under way. */
  GCF_FOR_OWN_INDICES (group, 0, GCF_PROBE_KINDS * GCF_NOISE_BINS / N_OWN) {
    const gint bin = group * N_OWN, kind = bin / GCF_NOISE_BINS;
    gfloat sums[N_OWN] = { 0 };

    for (gint first = 0; first < n_padded; first += PROBES_AT_ONCE) {
      GCF_UNROLLED
      for (gint i = 0; i < PROBES_AT_ONCE; i++) {
        for (gint own = 0; own < N_OWN; own++)
          sums[own] +=
              MAX (probes[first + i].octaves[bin + own] - survey->depths[kind][first + i], 0);
      }
    }
    for (gint own = 0; own < N_OWN; own++) {
      const gfloat mean = sums[own] / (gfloat) MAX (survey->n_chosen[kind], 1);

      survey->spectra[bin + own] =
          gcf_exp2 ((survey->n_chosen[kind] > 0 ? mean - DEEPEST : 0) + LOGARITHM_BIAS);
    }
  }
  gcf_barrier ();
}

/* The lowest frequency has lost the mean, and holds the scene's shading, so its neighbours stand in
 * for it. */
GCF_INLINE gfloat
surveyed_power (const Survey *survey, gint kind, gint bin, gint level)
{
  const gfloat *spectrum = &survey->spectra[(gsize) kind * GCF_NOISE_BINS];

  return gcf_exp2 (survey->limits[kind][level]) *
      (bin > 0 ? spectrum[bin] : (spectrum[1] + spectrum[GCF_TILE_STEP]) * 0.45f);
}
