#include "tests/support/lineup.h"

#define STAGES(middle) "cufftforward name=filter ! " middle " ! cufftinverse ! cufftcrop"
#define ON_DEVICE "video/x-raw(memory:CUDAMemory)"
#define EVERYWHERE "regions=-400,-400,1200,1200"

const Player lineup[] = {
  { "cufftconvolve name=filter shape=disc radius=5", TRUE, 5 },
  { "cufftconvolve name=filter shape=gaussian sigma=1 linear-light=true", TRUE, 4 },
  { "cufftconvolve name=filter shape=box radius=7 fusion=off border-mode=wrap", TRUE, 7 },
  { "cufftconvolve name=filter shape=sharpen sigma=1", FALSE, 4 },
  { "cufftconvolve name=filter shape=laplacian-of-gaussian sigma=1 bias=0.5 fusion=off", FALSE, 4 },
  { "cufftconvolve name=filter shape=disc radius=2 mode=deconvolve regularization=0.1" },
  { STAGES ("cufftmodulate shape=box radius=1 ! queue ! cufftmodulate shape=sharpen sigma=1"),
      FALSE, 5 },
  { STAGES ("cuffttemporal kernel-taps=\"1 2 1; 1 2 1; 0 1 0 | 1 1 1; 1 1 1; 1 1 1\""), TRUE, 1 },
  { STAGES ("cuffttemporal kernel-taps=\"0 3 0; 0 1 0; 0 1 0 | -1 0 -1; 0 0 0; -1 0 -1\""), FALSE,
      1 },
  { "cufftregion name=filter shape=disc radius=5 " EVERYWHERE, FALSE, 5 },
  { "cufftregion name=filter sigma=2 " EVERYWHERE },
  { "cufftregion name=filter sigma=2 invert=true conceal=2" },
  { "cufftdefocus name=filter shape=disc radius=5", FALSE, 5 },
  { "cufftdeconvolve name=filter shape=disc radius=2" },
  { "cufftdeconvolve name=filter shape=disc radius=2 method=richardson-lucy iterations=3" },
  { "cufftdeconvolve name=filter shape=disc radius=2 method=wiener regularization=0.1" },
  { "cufftdenoise name=filter" },
  { NULL },
};

/* Where the format allows it, a GPU gets frames in its own memory. */
static Rig *
new_rig (const Player *player, const Setup *setup, const Frame *input)
{
  g_autoptr (GstElementFactory) upload = gst_element_factory_find ("cudaupload");
  const GstVideoFormat format =
      input->is_float ? GST_VIDEO_FORMAT_UNKNOWN : GST_VIDEO_INFO_FORMAT (&input->info);

  if (upload && g_str_equal (setup->backend, "cuda") &&
      (format == GST_VIDEO_FORMAT_RGBA || format == GST_VIDEO_FORMAT_NV12))
    return rig_new ("cudaupload ! " ON_DEVICE " ! %s ! " ON_DEVICE " ! cudadownload ! video/x-raw",
        player->line);
  return rig_new ("%s", player->line);
}

Frame *
player_filter (const Player *player, const Setup *setup, const Frame *input, gchar **error)
{
  g_autoptr (Rig) rig = new_rig (player, setup, input);
  GObject *filter = G_OBJECT (rig_element (rig, "filter"));

  gst_util_set_object_arg (filter, "backend", setup->backend);
  if (g_object_class_find_property (G_OBJECT_GET_CLASS (filter), "map-location")) {
    g_autofree gchar *map = rig_new_file (rig, "map.txt", "0.3");
    g_object_set (filter, "map-location", map, NULL);
  }
  rig_push (rig, input);
  rig_push (rig, input);
  rig_push_eos (rig);

  Frame *output = rig_pull (rig, "out");
  if (error)
    *error = rig_take_error (rig, output ? 0 : RIG_TIMEOUT);
  return output;
}
