engine_sources += files('backend.c', 'box-shape.c', 'capacity.c', 'fft-plan.c', 'function.c',
  'host.c')

# simd/ is compiled once for each instruction set; backend.c picks one at run time.
cpu_simd_sources = files(
  'simd/blend.c',
  'simd/box-codes.c',
  'simd/box.c',
  'simd/coarse.c',
  'simd/codes.c',
  'simd/costs.c',
  'simd/curves.c',
  'simd/direct.c',
  'simd/fft.c',
  'simd/funcs.c',
  'simd/gamma.c',
  'simd/opacity.c',
  'simd/pack.c',
  'simd/spectrum.c',
  'simd/tiles.c',
  'simd/tiling.c',
  'simd/unpack.c')
