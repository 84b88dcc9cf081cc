engine_sources += files('backend.c', 'band-limit.c', 'box-shape.c', 'capacity.c', 'fft-plan.c', 'host.c')

# simd/ is compiled once for each instruction set; backend.c picks one at run time.
cpu_simd_sources = files(
  'simd/box-codes.c',
  'simd/box.c',
  'simd/codes.c',
  'simd/costs.c',
  'simd/curves.c',
  'simd/direct.c',
  'simd/fft.c',
  'simd/funcs.c',
  'simd/gamma.c',
  'simd/opacity.c',
  'simd/pack.c',
  'simd/pointwise.c',
  'simd/reduce.c',
  'simd/spectrum.c',
  'simd/stamps.c',
  'simd/tiles.c',
  'simd/tiling.c',
  'simd/unpack.c')
cpu_isas = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  cpu_isas += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mfma'],
  }
endif

cpu_sanitized = get_option('b_sanitize') != 'none'
foreach isa, isa_args : cpu_isas
  engine_parts += static_library('gcf-' + isa, cpu_simd_sources,
    c_args: ['-DGCF_ISA=' + isa, '-ffp-contract=fast', '-fno-trapping-math', isa_args,
      cpu_sanitized ? ['-DGCF_SANITIZED'] : []],
    dependencies: glib_deps,
    include_directories: root_include,
    override_options: cpu_sanitized ? [] : ['optimization=3'],
    pic: true)
endforeach
