/* From a chain of kernels to the taps of each channel, and the channels that can share a route. */
#pragma once

#include "lib/device/route.h"
#include "lib/kernel/kernel.h"

/* Kernels that are applied one after another. Borrows them; there is at least one. */
typedef struct {
  GcfKernel *const *kernels;
  guint length;
} GcfChain;

/* Whether composing the kernels on the host costs less than applying them one by one ever would. */
gboolean gcf_chain_is_worth_composing (GcfChain chain);

/* Gives each channel of @layout a new reference to the composed taps, halved as the channel is.
 * Channels share taps where they can. On failure some of @taps, which start as NULL, may be set. */
gboolean gcf_chain_make_taps (
    GcfChain chain, const GcfLayout *layout, GcfTaps *taps[GCF_MAX_CHANNELS], GError **error);

/* Sorts the channels of @layout into @groups, which start as zeros and borrow @taps, and returns
 * how many there are. They also borrow what it adds to @factors, whose members take g_free(). */
gint gcf_groups_fill (GcfGroup groups[GCF_MAX_CHANNELS], const GcfLayout *layout,
    GcfTaps *const taps[GCF_MAX_CHANNELS], GPtrArray *factors);
