#include "lib/plan/groups.h"

#define MAX_COMPOSED_SIDE 1024

/* As a part of the sum of |k|. */
#define SEPARABLE_RESIDUE 1e-7

gboolean
gcf_chain_is_worth_composing (GcfChain chain)
{
  gint64 width = 1, height = 1;

  for (guint i = 0; i < chain.length; i++) {
    width += gcf_kernel_get_taps (chain.kernels[i])->width - 1;
    height += gcf_kernel_get_taps (chain.kernels[i])->height - 1;
  }
  return chain.length == 1 || MAX (width, height) <= MAX_COMPOSED_SIDE;
}

/* Colour kernels lend their green plane to grey video and to alpha. */
static gint
plane_for (GcfChain chain, const GcfLayout *layout, const GcfChannel *channel)
{
  if (layout->format.model == GCF_MODEL_GRAY || channel->component == GCF_COMPONENT_EXTRA)
    return 1;
  for (guint i = 0; i < chain.length; i++) {
    if (gcf_kernel_get_taps (chain.kernels[i])->n_planes > 1)
      return channel->component;
  }
  return 1;
}

static gboolean
are_halved_alike (const GcfChannel *a, const GcfChannel *b)
{
  return a->halvings_x == b->halvings_x && a->halvings_y == b->halvings_y;
}

static GcfTaps *
compose (GcfChain chain, gint plane, const GcfChannel *channel, GError **error)
{
  g_autoptr (GcfTaps) composed = NULL;

  for (guint i = 0; i < chain.length; i++) {
    g_autoptr (GcfTaps) earlier = g_steal_pointer (&composed);
    g_autoptr (GcfTaps) next = gcf_taps_for_channel (gcf_kernel_get_taps (chain.kernels[i]), plane,
        channel->halvings_x, channel->halvings_y, error);

    if (!next)
      return NULL;
    composed = earlier ? gcf_taps_compose (earlier, next, error) : g_steal_pointer (&next);
    if (!composed)
      return NULL;
  }
  return g_steal_pointer (&composed);
}

gboolean
gcf_chain_make_taps (
    GcfChain chain, const GcfLayout *layout, GcfTaps *taps[GCF_MAX_CHANNELS], GError **error)
{
  gint planes[GCF_MAX_CHANNELS];

  for (gint i = 0; i < layout->n_channels; i++) {
    const GcfChannel *channel = &layout->channels[i];
    gint twin = 0;

    planes[i] = plane_for (chain, layout, channel);
    while (twin < i &&
        !(planes[twin] == planes[i] && are_halved_alike (&layout->channels[twin], channel)))
      twin++;
    taps[i] = twin < i ? gcf_taps_ref (taps[twin]) : compose (chain, planes[i], channel, error);
    if (!taps[i])
      return FALSE;
  }
  return TRUE;
}

static void
add_member (GcfGroup *group, gint channel, GcfTaps *taps, GPtrArray *kept)
{
  const gint member = group->n_channels++;

  group->channels[member] = channel;
  group->taps[member] = taps;
  for (gint twin = 0; twin < member; twin++) {
    if (group->taps[twin] == taps) {
      group->sums[member] = group->sums[twin];
      group->factors[member] = group->factors[twin];
      return;
    }
  }

  GcfFactors *factors = gcf_factors_find (taps);
  g_ptr_array_add (kept, factors);
  group->factors[member] = factors;
  group->sums[member] = gcf_taps_sum (taps);
  group->separable = (member == 0 || group->separable) && factors &&
      factors->residues[0] <= SEPARABLE_RESIDUE * factors->magnitude;
}

gint
gcf_groups_fill (GcfGroup groups[GCF_MAX_CHANNELS], const GcfLayout *layout,
    GcfTaps *const taps[GCF_MAX_CHANNELS], GPtrArray *factors)
{
  gint n_groups = 0;

  for (gint i = 0; i < layout->n_channels; i++) {
    const GcfChannel *channel = &layout->channels[i];
    GcfGroup *group = groups;

    while (
        group->n_channels > 0 && !are_halved_alike (&layout->channels[group->channels[0]], channel))
      group++;
    n_groups += group->n_channels == 0;
    group->width = MAX (group->width, channel->width);
    group->height = MAX (group->height, channel->height);
    add_member (group, i, taps[i], factors);
  }
  return n_groups;
}
