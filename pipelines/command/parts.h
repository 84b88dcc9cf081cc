/* Putting pipelines together. What cannot be made or linked ends the job, with a message.
 *
 * A recipe is a factory's name and its settings, as in "queue max-size-buffers=2". It is always the
 * program's own text: the user's goes through g_object_set(). */
#pragma once

#include <gst/video/video.h>

/* Frames are large, and two are enough to keep both sides of a queue busy. */
#define PART_SHORT_QUEUE "queue max-size-buffers=2 max-size-bytes=0 max-size-time=0"

/* Hands buffers to the program, at the pace that it pulls them. */
#define PART_HANDOVER "appsink sync=false async=false max-buffers=2 enable-last-sample=false"
#define PART_CONVERTER "videoconvert n-threads=0 dither=none"

/* NULL if it is not installed, or lacks one of the settings. */
GstElement *part_try_new (const gchar *recipe);
GstElement *part_new (const gchar *recipe);

/* Adds @next to the bin of @last, links it after that, and returns it. */
GstElement *part_link (GstElement *last, GstElement *next);
GstElement *part_append (GstElement *last, const gchar *recipe);
GstElement *part_append_caps (GstElement *last, GstCaps *caps);

/* The Debian package that has the recipe's element. */
const gchar *part_package (const gchar *recipe);

/* All that the sink pads of the recipe's factory take; empty if it is not installed. */
GstCaps *part_get_sink_caps (const gchar *recipe);

gboolean part_is_a (GstElementFactory *factory, const gchar *class_name);

void part_probe (GstElement *element, const gchar *pad_name, GstPadProbeType type,
    GstPadProbeCallback callback, gpointer data);

/* Returns the next sample, with caps and times from 0, or NULL at the end. It may block. */
typedef GstSample *(*PullFunc) (gpointer data);

/* A source in @bin that plays what @pull gives, on a thread of its own. */
GstElement *part_add_feed (GstBin *bin, PullFunc pull, gpointer data);

/* Has @edit change each caps event that passes a pad of @element. */
typedef void (*CapsEditFunc) (GstCaps *caps, gconstpointer data);
void part_edit_caps (
    GstElement *element, const gchar *pad_name, CapsEditFunc edit, gconstpointer data);

/* Has @element send @event, which it takes, just before its first buffer. */
void part_announce (GstElement *element, GstEvent *event);
