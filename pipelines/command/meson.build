command_option = get_option('command').disable_auto_if(meson.is_subproject())
command = []
command_deps = []
foreach name : ['gstreamer-app-1.0', 'gstreamer-pbutils-1.0', 'libpng', 'libjpeg']
  command_deps += dependency(name, required: command_option)
  if not command_deps[-1].found()
    subdir_done()
  endif
endforeach

# Relative, so that an installed tree may be moved.
up_from_bindir = ''
foreach folder : get_option('bindir').split('/')
  up_from_bindir += '../'
endforeach

command = executable('gst-cufft',
  'album.c',
  'amend.c',
  'beside.c',
  'box.c',
  'caps.c',
  'choice.c',
  'codecs.c',
  'decoders.c',
  'effects.c',
  'exif.c',
  'filter.c',
  'footage.c',
  'help.c',
  'input.c',
  'iso.c',
  'job.c',
  'jpeg.c',
  'losses.c',
  'main.c',
  'matrix.c',
  'matroska.c',
  'metadata.c',
  'movie.c',
  'options.c',
  'parts.c',
  'picture.c',
  'png.c',
  'quirks.c',
  'reader-pipeline.c',
  'reader.c',
  'report.c',
  'sequence.c',
  'setting.c',
  'sound.c',
  'staging.c',
  'stills.c',
  'subtitles.c',
  'track.c',
  c_args: [plugin_args, '-DPLUGIN_DIR_FROM_PROGRAM="@0@"'.format(up_from_bindir / plugins_dir)],
  dependencies: [command_deps, gst_deps, glib_deps, math_dep],
  install: true)

install_man(configure_file(input: 'gst-cufft.1.in', output: 'gst-cufft.1',
  configuration: {'VERSION': meson.project_version()}))
