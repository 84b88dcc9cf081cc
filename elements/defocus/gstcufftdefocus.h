/* What the files of cufftdefocus share. It is a GstAggregator that behaves as a filter from `sink`
 * to `src`, with a request pad `map` at its side. The frames' events, queries, timestamps and metas
 * pass through, and the maps' end here. */
#pragma once

#include "elements/base/gstcufftdevice.h"
#include "elements/defocus/gstcufftmappad.h"
#include "elements/memory/gstcufftoutlet.h"
#include "lib/jobs/defocus/defocus.h"

typedef struct {
  GstCufftSettings common;
  gchar *map_location;
  gboolean invert_map;
  gdouble map_far, map_near;
  gdouble focus, focus_range;
} GstCufftDefocusSettings;

/* Where maps come from, and what is known of them. All zeros at first. */
typedef struct {
  GstCufftNewMap next; /* from the pad */
  GcfFrame *streamed, *still, *blank;
  gchar *still_location;    /* the last that was tried */
  gboolean still_has_scale; /* map-far and map-near were set then */
  GcfMapSurvey of_still, of_stream;
  GcfFormat stream_format; /* that the latter is about, at one pixel */
  gboolean told_of_no_link;
} GstCufftMaps;

G_DECLARE_FINAL_TYPE (GstCufftDefocus, gst_cufft_defocus, GST, CUFFT_DEFOCUS, GstAggregator)

struct _GstCufftDefocus {
  GstAggregator parent;
  GstAggregatorPad *sinkpad;
  GstCufftControl *control;
  GstCufftDevice device;
  gint location_was_set; /* atomic; the file may have changed under the same name */

  /* The aggregator's thread's. */
  GstCaps *caps;
  GstCufftFrameInfo info;
  gboolean negotiated;
  GstCufftOutlet outlet;
  GstBufferPool *pool;  /* for the CPU back end */
  GstEventType made_up; /* the event of its own that GstAggregator is about to send, if any */
  GstCufftMaps maps;
  GcfDefocus *views[2]; /* the second only for stereo frames */
};

/* A new reference, or NULL if it has not been requested. */
static inline GstCufftMapPad *
gst_cufft_defocus_get_map_pad (gpointer self)
{
  return (GstCufftMapPad *) gst_element_get_static_pad (self, "map");
}

/* gstcufftdefocusmaps.c: the map for the frame in hand, which is borrowed, with its @scale; or
 * NULL. Without a file, the pad's last map outlives its link. */
GcfFrame *gst_cufft_defocus_choose_map (GstCufftDefocus *self,
    const GstCufftDefocusSettings *settings, GcfMapScale *scale, GError **error);
void gst_cufft_maps_clear (GstCufftMaps *maps);

/* gstcufftdefocusframes.c: the vfuncs that negotiate and filter, and what they keep. */
void gst_cufft_defocus_class_init_frames (GstAggregatorClass *klass);
void gst_cufft_defocus_forget_frames (GstCufftDefocus *self);

/* gstcufftdefocusevents.c: those for events and queries. */
void gst_cufft_defocus_class_init_events (GstAggregatorClass *klass);
void gst_cufft_defocus_init_events (GstAggregator *aggregator);
