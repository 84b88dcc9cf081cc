rig_sources = files('kernel.c', 'rig.c', 'table.c')
bench_env = {'GST_PLUGIN_PATH': meson.project_build_root() / 'elements'}

run_target('benchmark-engine', depends: plugin, env: bench_env,
  command: executable('bench-engine', 'engine.c', rig_sources, dependencies: support_dep))

executable('bench-regions', 'regions.c', rig_sources,
  c_args: gst_cuda_dep.found() ? ['-DGST_USE_UNSTABLE_API', '-DHAVE_CUDA_MEMORY'] : [],
  dependencies: [gst_deps, support_dep, gst_cuda_dep.found() ? [gst_cuda_dep, cuda_runtime_dep] : []],
  include_directories: root_include)

executable('bench-defocus', 'defocus.c', 'kernel.c', 'rig.c', 'table.c',
  c_args: gst_cuda_dep.found() ? ['-DGST_USE_UNSTABLE_API', '-DHAVE_CUDA_MEMORY'] : [],
  dependencies: [support_dep, gst_cuda_dep.found() ? [gst_cuda_dep, cuda_runtime_dep] : []])

# The GPU benchmark needs CUDA memory. NPP and VkFFT join in where they are installed.
if not gst_cuda_dep.found()
  subdir_done()
endif

bench_sources = rig_sources + files('check.c', 'cliffs.c', 'gpu.c', 'routes.c', 'settings.c')
bench_deps = [gst_deps, gst_cuda_dep, cuda_runtime_dep, cufft_dep, support_dep]
peer_args = ['-isystem', dependency('gstreamer-1.0').get_variable('includedir') / 'gstreamer-1.0']

npp_dep = cc.find_library('nppif', dirs: cuda_dirs, required: false)
if npp_dep.found() and cc.has_header('npp.h', dependencies: cuda_headers_dep)
  bench_deps += npp_dep
  peer_args += '-DHAVE_NPP'
endif

vkfft_deps = [
  cc.find_library('nvrtc', dirs: cuda_dirs, required: false),
  cc.find_library('cuda', dirs: [cuda_library_dir / 'stubs'], required: false),
]
if vkfft_deps[0].found() and vkfft_deps[1].found() and cc.has_header('vkFFT.h')
  bench_sources += files('vkfft.c')
  bench_deps += vkfft_deps
  peer_args += '-DHAVE_VKFFT'
endif

bench_sources += custom_target('peers.cu',
  input: 'peers.cu',
  output: 'peers.cu.o',
  depfile: 'peers.cu.d',
  command: nvcc_command + peer_args)

bench_gpu = executable('bench-gpu', bench_sources,
  c_args: ['-DGST_USE_UNSTABLE_API', '-DHAVE_CUDA_MEMORY'],
  dependencies: bench_deps,
  include_directories: root_include,
  build_by_default: false)
run_target('benchmark-gpu', command: bench_gpu, depends: plugin, env: bench_env)
