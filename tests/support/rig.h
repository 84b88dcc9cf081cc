/* A pipeline under test: frames go in at an appsrc named "in" and come out at an appsink named
 * "out". No call waits for ever. An error that the test never takes fails it. */
#pragma once

#include "tests/support/filter.h"
#include "tests/support/frame.h"

G_BEGIN_DECLS

#define RIG_FRAME_DURATION (GST_SECOND / 25)
#define RIG_TIMEOUT (60 * GST_SECOND)

/* The two ends, for a launch line of one's own. */
#define RIG_SOURCE "appsrc name=in format=time max-bytes=0"

/* An appsink that waits at the end for its frames to be pulled holds a lock that its own change to
 * PLAYING needs. That would block the thread that is to pull them. */
#define RIG_SINK(name) \
  "appsink name=" name " sync=false async=false enable-last-sample=false wait-on-eos=false"

typedef struct {
  GstElement *pipeline;
  Strides strides;  /* of the buffers that rig_push() makes */
  guint64 n_pushed; /* frame n is stamped n * RIG_FRAME_DURATION */

  /* Private. */
  gchar *folder;
  gboolean started;
  GAsyncQueue *errors, *warnings, *ends;
} Rig;

/* The launch line between the two ends. It must parse. The pipeline is left in NULL. */
Rig *rig_new (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* The same with a whole launch line. */
Rig *rig_new_pipeline (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

void rig_free (Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)

/* Borrowed from the pipeline, which must have it. */
GstElement *rig_element (Rig *rig, const gchar *name);

/* Sets properties from text, one at a time: "gain=2 bias=0.5". Values may be quoted. */
void rig_set (Rig *rig, const gchar *name, const gchar *settings);

/* Asks for @state without waiting for it. The first push asks for PLAYING unless this was called
 * for PAUSED or PLAYING. */
gboolean rig_set_state (Rig *rig, GstState state);

/* Queues @frame, with new caps if they differ from the last. */
void rig_push (Rig *rig, const Frame *frame);

/* Takes @buffer, and stamps it if it has no time. */
void rig_push_buffer (Rig *rig, GstCaps *caps, GstBuffer *buffer);

void rig_push_eos (Rig *rig);

/* The next sample at the appsink named @sink, or NULL after an error, EOS or RIG_TIMEOUT. */
GstSample *rig_pull_sample (Rig *rig, const gchar *sink);
Frame *rig_pull (Rig *rig, const gchar *sink);

/* Pushes @frame, and pulls from "out". */
Frame *rig_filter (Rig *rig, const Frame *frame);

/* Expects the next frame at @sink to be the reference's result for @input and @filter. */
gboolean rig_expect (Rig *rig, const gchar *sink, const Frame *input, const Filter *filter);

/* Pushes @input, and expects that at "out". */
gboolean rig_check (Rig *rig, const Frame *input, const Filter *filter);

/* Calls @callback for what passes the pad named @pad of the element named @name. */
gulong rig_probe (Rig *rig, const gchar *name, const gchar *pad, GstPadProbeType type,
    GstPadProbeCallback callback, gpointer data);

/* Whether the pipeline posted EOS before an error or RIG_TIMEOUT. Appsinks must be drained. */
gboolean rig_wait_for_eos (Rig *rig);

/* The oldest message's text, followed by its debug string, or NULL if none comes in @timeout.
 * Taking an error sets the pipeline to NULL, and forgives the errors that followed from it. */
gchar *rig_take_error (Rig *rig, GstClockTime timeout);
gchar *rig_take_warning (Rig *rig, GstClockTime timeout);

/* A copy of the `stats` of the element named @name, and one counter of it. */
GstStructure *rig_stats (Rig *rig, const gchar *name);
guint64 rig_count (Rig *rig, const gchar *name, const gchar *field);

/* The new path of a file of @contents, or of none if that is NULL, which goes when @rig does. */
gchar *rig_new_file (Rig *rig, const gchar *name, const gchar *contents);

/* Whether stock elements are installed, by their names with spaces between. Skips the test if
 * not. */
gboolean require_elements (const gchar *names);

/* The same for an environment variable. */
gboolean require_variable (const gchar *name);

/* The same for a build against GStreamer 1.@minor.@micro or later. */
gboolean require_gstreamer (guint minor, guint micro);

/* The same for all that frames in CUDA memory need. */
gboolean require_cuda_memory (void);

G_END_DECLS
