/* Which map a frame gets, and what its values mean. */

#include "elements/common/gstcufftdebug.h"
#include "elements/defocus/gstcufftdefocus.h"
#include "elements/memory/gstcufftmapping.h"
#include "lib/error.h"
#include "lib/graph/fill.h"

static gboolean
gives_scale (const GstCufftDefocusSettings *settings)
{
  return settings->map_far != settings->map_near;
}

/* Alpha that varies is the mask, unless the settings are about the values. */
static GcfFrame *
load_still (GcfEngine *engine, const GstCufftDefocusSettings *settings, GcfMapSurvey *survey,
    GError **error)
{
  g_autoptr (GcfLoaded) loaded = gcf_loaded_from_file (settings->map_location, GCF_LOAD_MAP, error);

  if (!loaded)
    return NULL;
  if (gives_scale (settings))
    return gcf_defocus_map_new (engine, gcf_loaded_get_taps (loaded), loaded->white, NULL, error);
  if (loaded->alpha)
    return gcf_defocus_map_new (engine, loaded->alpha, 1, survey, error);
  return gcf_defocus_map_new (engine, gcf_loaded_get_taps (loaded), loaded->white, survey, error);
}

static gboolean
update_still (GstCufftDefocus *self, const GstCufftDefocusSettings *settings, GError **error)
{
  GstCufftMaps *maps = &self->maps;
  GError *failure = NULL;
  GcfMapSurvey survey = { .scale = { settings->map_far, settings->map_near } };

  if (!g_atomic_int_compare_and_exchange (&self->location_was_set, TRUE, FALSE) &&
      g_strcmp0 (settings->map_location, maps->still_location) == 0 &&
      gives_scale (settings) == maps->still_has_scale)
    return TRUE;

  GcfFrame *still = load_still (self->device.engine, settings, &survey, &failure);
  if (still) {
    g_clear_pointer (&maps->still, gcf_frame_unref);
    maps->still = still;
    maps->of_still = survey;
  } else if (!gst_cufft_keep_previous (
                 self, failure, maps->still ? "The previous map stays." : NULL, error)) {
    return FALSE;
  }
  g_free (maps->still_location);
  maps->still_location = g_strdup (settings->map_location);
  maps->still_has_scale = gives_scale (settings);
  return TRUE;
}

/* Looks at the stream's maps until it is plain what they mean, which mostly takes one. */
static gboolean
survey_stream (GstCufftMaps *maps, const GstCufftDefocusSettings *settings,
    const GstCufftPicture *picture, GstBuffer *buffer, GError **error)
{
  GcfMapSurvey *survey = &maps->of_stream;
  GcfFormat format = maps->streamed->format;
  g_auto (GstCufftMapping) mapping = { 0 };
  GcfOpacity opacity = GCF_OPAQUE;

  gcf_format_resize (&format, 1, 1);
  if (memcmp ((const guint8 *) &format, (const guint8 *) &maps->stream_format, sizeof format) != 0)
    *survey = (GcfMapSurvey){ .scale = { format.components[0].black,
                                  format.components[0].black + format.components[0].range } };
  maps->stream_format = format;
  if (gives_scale (settings))
    return TRUE;

  if (format.extra == GCF_EXTRA_ALPHA && !survey->scale.by_alpha &&
      !gcf_frame_get_opacity (maps->streamed, &opacity, error))
    return FALSE;
  if (opacity != GCF_OPAQUE)
    *survey = (GcfMapSurvey){ { 0, format.max_code, TRUE }, TRUE };
  return survey->is_settled ||
      (gst_cufft_mapping_open (&mapping, NULL, picture, buffer, GST_MAP_READ, error) &&
          gcf_map_survey_add (survey, &maps->streamed->format, &mapping.planes, FALSE, error));
}

static gboolean
update_streamed (GstCufftDefocus *self, const GstCufftDefocusSettings *settings, GError **error)
{
  GstCufftMaps *maps = &self->maps;
  g_autoptr (GstBuffer) buffer = g_steal_pointer (&maps->next.buffer);
  GstCufftPicture picture;

  if (buffer || maps->next.flushed)
    g_clear_pointer (&maps->streamed, gcf_frame_unref);
  maps->next.flushed = FALSE;
  if (!buffer)
    return TRUE;
  if (!gst_cufft_picture_find (&picture, &maps->next.info, buffer, error))
    return FALSE;

  /* So that chroma is not uploaded. */
  if (picture.format.model == GCF_MODEL_YUV && picture.format.extra == GCF_EXTRA_NONE) {
    picture.format.model = GCF_MODEL_GRAY;
    picture.format.n_planes = 1;
  }
  maps->streamed = gst_cufft_frame_import (self->device.engine, &picture, buffer, error);
  return maps->streamed && survey_stream (maps, settings, &picture, buffer, error);
}

static GcfFrame *
choose_map (GstCufftDefocus *self, const GstCufftDefocusSettings *settings, GError **error)
{
  g_autoptr (GstCufftMapPad) pad = gst_cufft_defocus_get_map_pad (self);
  const gboolean linked = pad && gst_pad_is_linked (GST_PAD (pad));
  GstCufftMaps *maps = &self->maps;

  if (!update_streamed (self, settings, error))
    return NULL;
  if (!linked && settings->map_location)
    return update_still (self, settings, error) ? maps->still : NULL;
  if (maps->streamed)
    return maps->streamed;
  if (!pad && !maps->blank) {
    g_set_error_literal (error, GCF_ERROR, GCF_ERROR_SETTINGS,
        "There is no map of what is near. Link a mask or a depth map to the request pad \"map\", "
        "or set map-location to a file.");
    return NULL;
  }
  if (!linked && !maps->told_of_no_link) {
    maps->told_of_no_link = TRUE;
    GST_ELEMENT_WARNING (self, CORE, PAD,
        ("The pad \"map\" is not linked and map-location is not set, so everything counts as far."),
        (NULL));
  }
  if (!maps->blank)
    maps->blank = gcf_defocus_map_new (
        self->device.engine, &(GcfTaps){ 1, 1, 1, .values = &(gdouble){ NAN } }, 1, NULL, error);
  return maps->blank;
}

GcfFrame *
gst_cufft_defocus_choose_map (GstCufftDefocus *self, const GstCufftDefocusSettings *settings,
    GcfMapScale *scale, GError **error)
{
  GcfFrame *map = choose_map (self, settings, error);
  const GstCufftMaps *maps = &self->maps;

  *scale = map == maps->still ? maps->of_still.scale : maps->of_stream.scale;
  if (gives_scale (settings))
    *scale = (GcfMapScale){ settings->map_far, settings->map_near };
  if (settings->invert_map)
    *scale = (GcfMapScale){ scale->near, scale->far, scale->by_alpha };
  if (map == maps->blank)
    *scale = (GcfMapScale){ 0, 1 };
  return map;
}

void
gst_cufft_maps_clear (GstCufftMaps *maps)
{
  gst_clear_buffer (&maps->next.buffer);
  g_clear_pointer (&maps->streamed, gcf_frame_unref);
  g_clear_pointer (&maps->still, gcf_frame_unref);
  g_clear_pointer (&maps->blank, gcf_frame_unref);
  g_free (maps->still_location);
  *maps = (GstCufftMaps){ 0 };
}
