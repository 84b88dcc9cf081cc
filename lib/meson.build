# Each folder adds its sources, and what they need, to the one engine library.
engine_sources = files('error.c', 'pixel/format.c', 'pixel/layout.c')
engine_deps = [glib_deps, math_dep]
engine_args = []
engine_parts = []

# What nvcc compiles; and what both it and each of the CPU's instruction sets get.
cuda_sources = []
function_sources = []

subdir('kernel')
subdir('files')
subdir('device')
subdir('cpu')
subdir('cuda')
subdir('plan')
subdir('graph')
subdir('jobs')

cpu_isas = {'baseline': ['-DGCF_GATHERS_CODE'] + (cuda_found ? ['-DGCF_HAVE_CUDA'] : [])}
if host_machine.cpu_family() == 'x86_64'
  cpu_isas += {'avx2': ['-mavx2', '-mfma']}
  if get_option('avx512')
    engine_args += '-DGCF_HAVE_AVX512'
    cpu_isas += {
      'baseline': cpu_isas['baseline'] + '-DGCF_HAVE_AVX512',
      'avx512': ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mfma'],
    }
  endif
endif

cpu_sanitized = get_option('b_sanitize') != 'none'
foreach isa, isa_args : cpu_isas
  engine_parts += static_library('gcf-' + isa, cpu_simd_sources, function_sources,
    c_args: ['-DGCF_ISA=' + isa, '-ffp-contract=fast', '-fno-trapping-math', isa_args,
      cpu_sanitized ? ['-DGCF_SANITIZED'] : []],
    dependencies: glib_deps,
    implicit_include_directories: false,
    include_directories: root_include,
    override_options: cpu_sanitized ? [] : ['optimization=3'],
    pic: true)
endforeach

foreach source : cuda_found ? cuda_sources + function_sources : []
  name = '@0@'.format(source).underscorify()
  engine_sources += custom_target(name,
    input: source,
    output: name + '.o',
    depfile: name + '.d',
    command: nvcc_command + ['-x', 'cu', '-DGCF_ISA=cuda'])
endforeach

engine_lib = static_library('gcf', engine_sources,
  c_args: engine_args,
  dependencies: engine_deps,
  implicit_include_directories: false, # or lib/graph/signal.h hides the C library's
  include_directories: root_include,
  link_whole: engine_parts,
  pic: true)
engine_dep = declare_dependency(
  link_with: engine_lib,
  dependencies: engine_deps,
  include_directories: root_include)
