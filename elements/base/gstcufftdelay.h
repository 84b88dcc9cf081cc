/* The rules of an element that holds frames back: its latency, where its clips end, and the order
 * of frames and events. It pushes the frames itself, because the base class would give each the
 * DISCONT flag of the newest. All is the streaming thread's, but for answering a query. */
#pragma once

#include <gst/base/gstbasetransform.h>

/* Every GstCufftElement has one, which does nothing until it is given a frame. An element that does
 * so fills in the two functions and the length. */
typedef struct {
  GstBaseTransform *element;

  /* Takes the oldest buffer that was held, and replaces it with what is to be pushed. If it fails,
   * it has posted any error, and leaves a buffer or NULL. */
  GstFlowReturn (*finish) (GstBaseTransform *element, GstBuffer **buffer);

  /* Drops what the element knows of the clip, which has had a frame. */
  void (*forget) (GstBaseTransform *element);

  guint length; /* frames that go in after one before it comes out */

  /*< private >*/
  GstClockTime latency;         /* under the object lock */
  GstClockTime frame_duration;  /* by the caps; 0 if the rate varies */
  GstClockTime newest, spacing; /* the last timestamp, and its step from the one before or 0 */
  GQueue held;                  /* buffers and the events between them, oldest first */
  guint n_frames;               /* among those */
  gboolean in_clip;
} GstCufftDelay;

/* GstCufftElement calls these: as it stops, with upstream's answer to a latency query, and in place
 * of its class's sink_event(). */
void gst_cufft_delay_stop (GstCufftDelay *delay);
void gst_cufft_delay_add_latency (GstCufftDelay *delay, GstQuery *query);
gboolean gst_cufft_delay_sink_event (GstCufftDelay *delay, GstEvent *event);

/* Once the length is known. */
void gst_cufft_delay_set_caps (GstCufftDelay *delay, const GstCaps *caps);

/* Does all of generate_output(). @take gets each frame, and passes it to gst_cufft_delay_hold() or
 * gst_cufft_delay_fail(). */
GstFlowReturn gst_cufft_delay_generate_output (GstCufftDelay *delay,
    const GstBaseTransformClass *parent, GstFlowReturn (*take) (GstBaseTransform *, GstBuffer *),
    GstBuffer **output);

/* Takes @buffer, and pushes the oldest frame if that is due. */
GstFlowReturn gst_cufft_delay_hold (GstCufftDelay *delay, GstBuffer *buffer);

/* Drops the clip, and posts @error. */
GstFlowReturn gst_cufft_delay_fail (GstCufftDelay *delay, const GError *error);

/* Pushes the frames that are held, so that the next one starts afresh. */
GstFlowReturn gst_cufft_delay_end_clip (GstCufftDelay *delay);

/* By the caps, or else by @buffer, or else by the latest timestamps, or else a guess. */
GstClockTime gst_cufft_delay_get_duration (const GstCufftDelay *delay, GstBuffer *buffer);
