cuda_option = get_option('cuda')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: cuda_option)
cuda_found = nvcc.found()
cuda_library_dir = ''

if cuda_found
  # nvcc may be a link or a wrapper, so it is asked where its toolkit is.
  dry_run = run_command(nvcc, '--dryrun', '-c', files('stage-kernels.cu'), check: true).stderr()
  cuda_root = dry_run.split('#$ _HERE_=')[1].split('\n')[0] / '..'
  cuda_dirs = [cuda_root / 'lib64', cuda_root / 'lib']
  cufft_dep = cc.find_library('cufft', dirs: cuda_dirs, required: cuda_option)
  cuda_found = cufft_dep.found()
endif

if not cuda_found
  engine_sources += files('absent.c')
  subdir_done()
endif

fs = import('fs')
foreach dir : cuda_dirs
  if cuda_library_dir == '' and fs.exists(dir / 'libcufft.so')
    cuda_library_dir = dir
  endif
endforeach

cuda_headers_dep = declare_dependency(
  compile_args: fs.is_dir(cuda_root / 'include') ? ['-isystem' + cuda_root / 'include'] : [])

# The static runtime looks for the driver when first called, so the plugin loads without one.
cuda_runtime_dep = declare_dependency(dependencies: [
  cuda_headers_dep,
  cc.find_library('cudart_static', dirs: cuda_dirs),
  cc.find_library('stdc++'),
  cc.find_library('dl'),
  cc.find_library('rt'),
  dependency('threads'),
])

nvcc_args = ['-O3', '-std=c++17', '-lineinfo', '-Xfatbin=-compress-all',
  '-Xcompiler=-fPIC,-fvisibility=hidden', '-I' + meson.project_source_root(),
  '--pre-include=lib/cuda/prelude.cuh']
foreach dir : [['includedir', 'glib-2.0'], ['libdir', 'glib-2.0/include']]
  nvcc_args += ['-isystem', glib_deps[0].get_variable(pkgconfig: dir[0]) / dir[1]]
endforeach
if get_option('werror')
  nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Wall,-Werror']
endif

# The last architecture also goes in as PTX, which the driver compiles for newer GPUs.
known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
newest = ''
foreach arch : get_option('cuda-architectures')
  if 'sm_' + arch in known
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
    newest = arch
  endif
endforeach
assert(newest != '', 'nvcc knows none of the cuda-architectures; it has ' + ', '.join(known))
nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)

nvcc_command = [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
foreach name : [
  'direct',
  'match-kernels',
  'passes-columns',
  'passes-rows',
  'stage-kernels',
  'tiles',
]
  engine_sources += custom_target(name + '.cu',
    input: name + '.cu',
    output: name + '.cu.o',
    depfile: name + '.cu.d',
    command: nvcc_command)
endforeach

engine_sources += files(
  'backend.c',
  'check.c',
  'context.c',
  'fused.c',
  'match.c',
  'memory.c',
  'reaper.c',
  'routes.c',
  'stages.c',
  'timer.c',
  'transfers.c',
  'work.c',
)
engine_deps += [cuda_runtime_dep, cufft_dep]
