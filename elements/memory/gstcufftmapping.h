/* A buffer's picture, mapped where an engine can reach it. */
#pragma once

#include "elements/memory/gstcufftpicture.h"

/* Borrows its buffer. Start it as { 0 } if it may be closed without being opened. */
typedef struct {
  GcfPlanes planes; /* from the picture's top left corner */
  gboolean on_device;

  /*< private >*/
  GstBuffer *buffer;
  gboolean is_whole;
  union {
    GstVideoFrame video;
    GstMapInfo whole;
  };
} GstCufftMapping;

/* Maps on the device if the memory is in the context of @engine, which may be NULL. Fails unless
 * every row of @picture lies inside @buffer. */
gboolean gst_cufft_mapping_open (GstCufftMapping *mapping, GcfEngine *engine,
    const GstCufftPicture *picture, GstBuffer *buffer, GstMapFlags flags, GError **error);

/* The same for reading and writing. The writable @buffer first gets a copy of memory that it
 * shares. */
gboolean gst_cufft_mapping_open_in_place (GstCufftMapping *mapping, GcfEngine *engine,
    const GstCufftPicture *picture, GstBuffer *buffer, GError **error);

void gst_cufft_mapping_close (GstCufftMapping *mapping);

/* Fills in all of @source but its release function and data. */
void gst_cufft_mapping_describe (
    const GstCufftMapping *mapping, const GstCufftPicture *picture, GcfSource *source);

/* Maps @buffer as input for @engine, and starts any upload. The frame keeps a reference to @buffer
 * for as long as it needs one, which on a GPU is past its own end. Returns NULL on failure. */
GcfFrame *gst_cufft_frame_import (
    GcfEngine *engine, const GstCufftPicture *picture, GstBuffer *buffer, GError **error);

/* Whether @engine can write @buffer where it is, and nothing else would see that. */
gboolean gst_cufft_buffer_can_be_edited (GstBuffer *buffer, GcfEngine *engine);

/* Maps such a buffer both as a frame and as @target, for as long as @mapping is open. Whoever reads
 * it later waits for the work that is queued on @target. Returns NULL on failure. */
GcfFrame *gst_cufft_frame_import_in_place (GcfEngine *engine, const GstCufftPicture *picture,
    GstBuffer *buffer, GstCufftMapping *mapping, GcfTarget *target, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCufftMapping, gst_cufft_mapping_close)
