fs = import('fs')
oldest_toolkit = '12.0'
oldest_architecture = '75'

cuda_option = get_option('cuda')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: cuda_option)
cuda_found = false
cuda_library_dir = ''
why_not_cuda = ''

if nvcc.found()
  cuda_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  trial = run_command(nvcc, '--verbose', '-E', '-x', 'cu', '/dev/null', '-o', '/dev/null', check: false)
  if cuda_version.version_compare('<' + oldest_toolkit)
    why_not_cuda = 'The CUDA toolkit is @0@, and @1@ or later is needed'.format(cuda_version,
      oldest_toolkit)
  elif trial.returncode() != 0
    why_not_cuda = 'nvcc @0@ does not work, often because it is older than the C++ compiler (see @1@)'.format(
      cuda_version, 'meson-logs/meson-log.txt')
  endif
endif

# Each architecture that nvcc knows gets machine code. One that it does not know gets the PTX of the
# nearest older one, which the driver compiles on first use. So do GPUs newer than all of them.
if nvcc.found() and why_not_cuda == ''
  known = run_command(nvcc, '--list-gpu-code', check: true).stdout().replace('sm_', '').split()
  architectures = get_option('cuda-architectures')
  if architectures == []
    # Jetson Orin and Thor run no desktop GPU's machine code. CUDA 13 renamed Thor from 101 to 110.
    jetsons = host_machine.cpu_family() == 'aarch64' ? ['87', '101', '110'] : []
    foreach arch : ['75', '80', '90', '100', '120'] + jetsons
      architectures += arch in known ? [arch] : []
    endforeach
  endif

  code_args = []
  too_old = []
  newest = '0'
  foreach typed : architectures
    arch = typed.strip().replace('sm_', '').replace('.', '')
    assert(arch.version_compare('>0'), 'cuda-architectures takes numbers such as 86, not ' + typed)
    nearest = '0'
    foreach candidate : known
      if candidate.version_compare('<=' + arch) and candidate.version_compare('>' + nearest)
        nearest = candidate
      endif
    endforeach

    if nearest.version_compare('<' + oldest_architecture)
      too_old += arch
      continue
    elif nearest != arch
      message('nvcc @0@ does not know architecture @1@, which gets the PTX of @2@'.format(
        cuda_version, arch, nearest))
    endif
    code_args += '-gencode=arch=compute_@0@,code=@1@_@0@'.format(nearest,
      nearest == arch ? 'sm' : 'compute')
    newest = nearest.version_compare('>' + newest) ? nearest : newest
  endforeach

  newest_ptx = '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)
  too_old_text = 'GPU architecture @0@ is older than Turing (@1@), the oldest that is supported'.format(
    ', '.join(too_old), oldest_architecture)
  if code_args == []
    why_not_cuda = too_old_text
  elif too_old != []
    warning(too_old_text + '. It is left out.')
  endif
  code_args += newest_ptx in code_args ? [] : [newest_ptx]
endif

if why_not_cuda != ''
  if cuda_option.enabled()
    error(why_not_cuda + '.')
  endif
  warning(why_not_cuda + '. Building for the CPU only.')
elif nvcc.found()
  # nvcc may be a link or a wrapper, so it is asked where its toolkit is. Conda's toolkit has its
  # headers only in the target's folder.
  cuda_root = trial.stderr().split('#$ _HERE_=')[1].split('\n')[0] / '..'
  cuda_target = cuda_root / trial.stderr().split('#$ _TARGET_DIR_=')[-1].split('\n')[0]
  cuda_dirs = [cuda_root / 'lib64', cuda_target / 'lib', cuda_root / 'lib']
  cufft_dep = cc.find_library('cufft', dirs: cuda_dirs, required: cuda_option)
  cuda_found = cufft_dep.found()
endif

if not cuda_found
  engine_sources += files('absent.c')
  subdir_done()
endif

foreach dir : cuda_dirs
  if cuda_library_dir == '' and fs.exists(dir / 'libcufft.so')
    cuda_library_dir = dir
  endif
endforeach

cuda_headers_dep = declare_dependency(
  compile_args: fs.is_dir(cuda_target / 'include') ? ['-isystem' + cuda_target / 'include'] : [])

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

nvcc_args += code_args

nvcc_command = [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
cuda_sources += files(
  'coarse/blur.cu',
  'coarse/enlarge.cu',
  'coarse/shrink.cu',
  'direct/coupled.cu',
  'direct/direct.cu',
  'fft/passes-columns.cu',
  'fft/passes-rows.cu',
  'fft/solve.cu',
  'fft/spectra-kernels.cu',
  'fft/tiles.cu',
  'pixels/blend.cu',
  'pixels/convert.cu',
  'pixels/opacity.cu',
  'pixels/split.cu',
  'tensor/columns.cu',
  'tensor/dense.cu',
  'tensor/matrices.cu',
  'tensor/rows.cu',
  'tensor/sweep-packed.cu',
  'tensor/sweep.cu',
)

engine_sources += files(
  'backend.c',
  'coarse/coarse.c',
  'convolve.c',
  'fft/spectra.c',
  'pixels/images.c',
  'pixels/interleaved.c',
  'pixels/narrow.c',
  'pixels/planar.c',
  'pixels/work.c',
  'prepare.c',
  'routes.c',
  'runtime/bus.c',
  'runtime/check.c',
  'runtime/context.c',
  'runtime/device.c',
  'runtime/memory.c',
  'runtime/pageable.c',
  'runtime/release-queue.c',
  'runtime/timer.c',
  'tensor/routes.c',
  'tensor/taps.c',
  'tensor/tensor.c',
)
engine_deps += [cuda_runtime_dep, cufft_dep]
