#include "elements/base/gstcufftquery.h"

#define QUERY_NAME "GstCufftReachQuery"

/* Boxed and counted rather than a bare pointer, so that a copy of the query cannot dangle and one
 * that was serialised elsewhere cannot pass for it. */
typedef GstCufftReachQuery GstCufftReach;

static GType gst_cufft_reach_get_type (void);
G_DEFINE_BOXED_TYPE (
    GstCufftReach, gst_cufft_reach, g_atomic_rc_box_acquire, g_atomic_rc_box_release);

void
gst_cufft_reach_query_run (GstPad *srcpad, GstCufftReachQuery *reach)
{
  GstCufftReach *shared = g_atomic_rc_box_dup (sizeof *reach, reach);
  g_autoptr (GstQuery) query = gst_query_new_custom (GST_QUERY_CUSTOM,
      gst_structure_new (QUERY_NAME, "reach", gst_cufft_reach_get_type (), shared, NULL));

  gst_pad_peer_query (srcpad, query);
  reach->furthest = shared->furthest;
  g_atomic_rc_box_release (shared);
}

GstCufftReachQuery *
gst_cufft_reach_query_parse (GstQuery *query)
{
  const GstStructure *fields =
      GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM ? gst_query_get_structure (query) : NULL;
  const GValue *reach = fields ? gst_structure_get_value (fields, "reach") : NULL;

  return reach && G_VALUE_TYPE (reach) == gst_cufft_reach_get_type () ? g_value_get_boxed (reach)
                                                                      : NULL;
}

void
gst_cufft_reach_query_pass (GstQuery *query, const GcfTaps *taps, GstPad *srcpad)
{
  GstCufftReachQuery *reach = gst_cufft_reach_query_parse (query);
  const GcfReach before = reach->so_far;

  if (taps)
    gcf_reach_add (&reach->so_far, taps);
  gcf_reach_merge (&reach->furthest, &reach->so_far);
  gst_pad_peer_query (srcpad, query);
  reach->so_far = before;
}
