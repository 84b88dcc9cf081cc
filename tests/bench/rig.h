/* Drives real elements from the calling thread, checks what they give, and times them.
 * A benchmark has nothing to fall back on, so every failure ends the program with a message. */
#pragma once

#include "tests/bench/kernel.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

/* From the command line. */
typedef struct {
  const gchar *backend; /* with "cpu", every clip is in pageable memory */
  const gchar *only;    /* a regular expression for the rows to run, or NULL */
  gint shrink;          /* divides the sides of every clip */
  gint n_frames;        /* above 0, all that a timing sends: for a profiler */
  gboolean opaque;      /* clips with 8-bit alpha have 255 there, and not noise */
} Options;

extern Options options;

typedef enum {
  MEMORY_CUDA,
  MEMORY_PINNED, /* from the pool that the elements offer */
  MEMORY_PAGEABLE,
} Memory;

/* Frames of noise on blocks, more of them than the GPU's cache holds. */
typedef struct {
  GstVideoInfo info;
  GstCaps *caps;
  Memory memory;
  GPtrArray *frames;
} Clip;

typedef struct Rig Rig;

Clip *clip_new (const gchar *format, gint width, gint height, Memory memory);
void clip_free (Clip *clip);

/* Frames of one scene, with shake and noise, in an 8-bit @format. */
Clip *clip_new_filmed (const gchar *format, gint width, gint height, Memory memory);

/* Whether the plugin has these elements, with their properties and values. */
gboolean rig_can_build (const gchar *elements);

/* @elements, in launch syntax, playing between @clip and a sink in the same kind of memory. The
 * sink maps every frame in system memory. */
Rig *rig_new (const Clip *clip, const gchar *elements);

/* The same, with @sample in @property of the element named "filter". */
Rig *rig_new_with_sample (
    const Clip *clip, const gchar *elements, const gchar *property, GstSample *sample);

/* Sends one of @maps with each frame, to the pad `map` of the element named "filter". */
void rig_add_maps (Rig *rig, const Clip *maps);

/* The four-element chain with @kernel. Its first frame is checked against float64. */
Rig *rig_new_chain (
    const Clip *clip, const Kernel *kernel, const gchar *forward_properties, gboolean queue);
void rig_free (Rig *rig);

/* Borrowed. */
GstElement *rig_get_element (Rig *rig, const gchar *name);

/* From now on frames go in writable, and must come out edited in place. */
void rig_lend_frames (Rig *rig);

/* Sends @n_frames, and returns once the GPU has finished and any queue has let them all out. */
void rig_run (Rig *rig, guint n_frames);

/* Sends frames until every pool has grown to its size. */
void rig_warm_up (Rig *rig);

/* Microseconds a frame: the median of several batches. */
gdouble rig_time (Rig *rig);

/* Microseconds from rig_new_chain() being called to its first frame being finished. */
gdouble rig_get_startup (const Rig *rig);

/* Borrowed: the last frame that was sent, and the last that came out. */
void rig_get_last_frames (Rig *rig, GstBuffer **input, GstBuffer **output);

/* From the `stats` of the last element that has them. The first is a new string. */
gchar *rig_get_path (Rig *rig);
guint64 rig_get_stat (Rig *rig, const gchar *name);

gdouble sort_for_median (gdouble *times, gsize count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Clip, clip_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)

G_END_DECLS
