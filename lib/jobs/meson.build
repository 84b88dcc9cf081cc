engine_sources += files(
  'deconvolve/deconvolve.c',
  'deconvolve/grid.c',
  'deconvolve/methods.c',
  'defocus/cells.c',
  'defocus/defocus.c',
  'defocus/kernel.c',
  'defocus/layers.c',
  'defocus/plan.c',
  'defocus/scale.c',
  'denoise/denoise.c',
  'filter/filter.c',
  'match/luma.c',
  'match/match.c',
  'match/select.c',
  'match/template.c',
  'motion/motion.c',
  'patches/atlas.c',
  'region/conceal.c',
  'region/cover.c',
  'region/gather.c',
  'region/plan.c',
  'region/region.c',
  'temporal/temporal.c',
  'view/view.c',
)

function_sources += files(
  'deconvolve/functions.c',
  'defocus/functions.c',
  'denoise/functions.c',
  'match/functions.c',
  'motion/functions.c',
  'region/functions.c',
  'view/functions.c',
)

cpu_simd_sources += files('defocus/stamp-cpu.c', 'match/scores-cpu.c')
cuda_sources += files('match/scores.cu')
