#include "lib/kernel/reach.h"

#include <string.h>

/* Far past any padded size that is allowed, and far from overflowing however long the chain. */
#define REACH_CEILING (1 << 28)

static void
combine (GcfReach *reach, const GcfReach *other, gint (*how) (gint, gint))
{
  for (gsize i = 0; i < G_N_ELEMENTS (reach->x); i++) {
    reach->x[i].before = how (reach->x[i].before, other->x[i].before);
    reach->x[i].after = how (reach->x[i].after, other->x[i].after);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (reach->y); i++) {
    reach->y[i].before = how (reach->y[i].before, other->y[i].before);
    reach->y[i].after = how (reach->y[i].after, other->y[i].after);
  }
}

static gint
sum (gint a, gint b)
{
  return MIN (a + b, REACH_CEILING);
}

static gint
larger (gint a, gint b)
{
  return MAX (a, b);
}

static GcfSpan
halve (GcfSpan span)
{
  return (GcfSpan){ (span.before + 1) / 2, (span.after + 1) / 2 };
}

void
gcf_reach_add (GcfReach *reach, const GcfTaps *taps)
{
  const GcfSpan x = gcf_taps_reach_x (taps), y = gcf_taps_reach_y (taps);

  gcf_reach_chain (reach, &(GcfReach){ { x, halve (x) }, { y, halve (y), halve (halve (y)) } });
}

void
gcf_reach_chain (GcfReach *reach, const GcfReach *other)
{
  combine (reach, other, sum);
}

void
gcf_reach_merge (GcfReach *reach, const GcfReach *other)
{
  combine (reach, other, larger);
}

gboolean
gcf_reach_covers (const GcfReach *reach, const GcfReach *needed)
{
  GcfReach both = *reach;

  gcf_reach_merge (&both, needed);
  return memcmp (&both, reach, sizeof both) == 0;
}
