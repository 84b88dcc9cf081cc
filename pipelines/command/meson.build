command_option = get_option('command').disable_auto_if(meson.is_subproject())
command = []
command_deps = []
foreach name, version : {'libavformat': '59.27', 'libavcodec': '59.37', 'libavfilter': '8.44',
    'libavutil': '57.28', 'vips': '8.14', 'gexiv2': '0.14', 'libpng': '1.6', 'gstreamer-app-1.0': '1.20',
    'gstreamer-controller-1.0': '1.20'}
  command_deps += dependency(name, version: '>= ' + version, include_type: 'system', required: command_option)
  if not command_deps[-1].found()
    subdir_done()
  endif
endforeach

command_sources = files('cli/boxes.c', 'cli/chain.c', 'cli/effects.c', 'cli/help.c', 'cli/job.c', 'cli/main.c',
  'cli/options.c', 'cli/property.c', 'cli/redact.c', 'cli/report.c', 'cli/sheet.c', 'cli/staging.c', 'cli/step.c',
  'media/av.c', 'media/buffers.c', 'media/compose.c', 'media/convert.c', 'media/decoder.c', 'media/demuxer.c',
  'media/encoder.c', 'media/filter.c', 'media/graph.c', 'media/hardware.c', 'media/languages.c', 'media/muxer.c',
  'media/output.c', 'media/request.c', 'media/side-data.c', 'media/sound.c', 'media/subtitles.c',
  'media/tags.c', 'media/track.c',
  'pictures/load.c', 'pictures/metadata.c', 'pictures/open.c', 'pictures/png.c', 'pictures/save.c', 'pictures/sequence.c')
# The plugin's folder is relative, so that an installed tree may be moved.
up_from_bindir = ''
foreach folder : get_option('bindir').split('/')
  up_from_bindir += '../'
endforeach
command_args = ['-DG_LOG_DOMAIN="gst-cufft"', '-DPLUGIN_DIR_FROM_PROGRAM="@0@"'.format(up_from_bindir / plugins_dir)]
if gst_cuda_dep.found()
  command_sources += files('media/cuda.c')
  command_deps += [gst_cuda_dep, cuda_headers_dep]
  command_args += ['-DGST_USE_UNSTABLE_API', '-DHAVE_GST_CUDA']
endif

command = executable('gst-cufft', command_sources, c_args: [plugin_args, command_args],
  dependencies: [command_deps, gst_deps, glib_deps, math_dep], install: true)
install_man(configure_file(input: 'gst-cufft.1.in', output: 'gst-cufft.1',
  configuration: {'VERSION': meson.project_version()}))
install_data('completion.sh', rename: 'gst-cufft', install_dir: get_option('datadir') / 'bash-completion/completions')
