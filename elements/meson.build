gst_deps = []
foreach name : ['gstreamer', 'gstreamer-base', 'gstreamer-video']
  gst_deps += dependency(name + '-1.0', version: '>= 1.20')
endforeach

elements_sources = files(
  'gstcufftconvolve.c',
  'gstcufftcrop.c',
  'gstcufftforward.c',
  'gstcufftinverse.c',
  'gstcufftmodulate.c',
  'gstcuffttemporal.c',
  'gstcufftview.c',
  'base/gstcufftcontrol.c',
  'base/gstcufftdelay.c',
  'base/gstcufftdevice.c',
  'base/gstcufftelement.c',
  'base/gstcufftfilter.c',
  'base/gstcufftoutput.c',
  'base/gstcufftquery.c',
  'base/gstcufftsettings.c',
  'base/gstcufftstage.c',
  'base/gstcufftstats.c',
  'common/gstcufftanalytics.c',
  'common/gstcufftcaps.c',
  'common/gstcufftdebug.c',
  'common/gstcufftenums.c',
  'common/gstcufftpads.c',
  'common/gstcufftproperties.c',
  'common/gstcuffttask.c',
  'deconvolve/gstcufftdeconvolve.c',
  'defocus/gstcufftdefocus.c',
  'defocus/gstcufftdefocusevents.c',
  'defocus/gstcufftdefocusframes.c',
  'defocus/gstcufftdefocusmaps.c',
  'defocus/gstcufftmappad.c',
  'denoise/gstcufftdenoise.c',
  'kernel/gstcufftkernelsettings.c',
  'kernel/gstcufftkernelslot.c',
  'match/gstcufftmatch.c',
  'memory/gstcufftframe.c',
  'memory/gstcufftmapping.c',
  'memory/gstcufftmemory.c',
  'memory/gstcufftoutlet.c',
  'memory/gstcufftpicture.c',
  'memory/gstcufftpinned.c',
  'region/gstcufftdetections.c',
  'region/gstcufftregion.c',
  'region/gstcufftregions.c',
  'stabilize/gstcufftstabilize.c',
  'stabilize/gstcufftstabilizereport.c',
)
elements_deps = [gst_deps, dependency('gmodule-no-export-2.0'), engine_dep]
# Checked casts would be a good part of a frame's time on the host.
elements_args = get_option('optimization') == '0' ? [] : ['-DG_DISABLE_CAST_CHECKS']

cuda_memory = get_option('cuda-memory').require(cuda_found,
  error_message: 'CUDAMemory needs the CUDA back end')
gst_cuda_dep = dependency('gstreamer-cuda-1.0', required: cuda_memory)
if gst_cuda_dep.found()
  elements_sources += files('memory/gstcufftcuda.c')
  elements_deps += [gst_cuda_dep, cuda_headers_dep]
  elements_args += ['-DGST_USE_UNSTABLE_API', '-DHAVE_GST_CUDA']
else
  elements_sources += files('memory/gstcufftcuda-absent.c')
endif

elements_lib = static_library('gstcufftelements', elements_sources,
  c_args: elements_args,
  dependencies: elements_deps,
  pic: true)

plugin_args = ['-DVERSION="@0@"'.format(meson.project_version())]
plugins_dir = get_option('libdir') / 'gstreamer-1.0'
plugin = shared_module('gstcufft', 'plugin.c',
  c_args: plugin_args,
  dependencies: elements_deps,
  link_with: elements_lib,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'plugin.map',
  link_depends: 'plugin.map',
  install: true,
  install_dir: plugins_dir,
  install_rpath: cuda_library_dir)

# For linking the elements into a program, which then calls GST_PLUGIN_STATIC_REGISTER (cufft).
elements_dep = declare_dependency(
  link_with: static_library('gstcufft', 'plugin.c',
    c_args: plugin_args + ['-DGST_PLUGIN_BUILD_STATIC'],
    dependencies: elements_deps,
    link_with: elements_lib,
    pic: true),
  dependencies: elements_deps)

plugin_env = environment()
plugin_env.set('GST_PLUGIN_PATH', meson.current_build_dir())
plugin_env.set('GST_REGISTRY', meson.current_build_dir() / 'registry.bin')
meson.add_devenv(plugin_env)
