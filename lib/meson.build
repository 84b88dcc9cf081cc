# Each folder adds its sources, and what they need, to the one engine library.
engine_sources = files(
  'block.c',
  'engine.c',
  'error.c',
  'filter.c',
  'frame.c',
  'geometry.c',
  'history.c',
  'pixel/layout.c',
  'planner.c',
  'prepared.c',
  'render.c',
  'signal.c',
  'stages.c',
)
engine_deps = [glib_deps, math_dep]
engine_args = []
engine_parts = []

subdir('kernel')
subdir('files')
subdir('match')
subdir('cpu')
subdir('cuda')

engine_lib = static_library('gcf', engine_sources,
  c_args: engine_args,
  dependencies: engine_deps,
  implicit_include_directories: false, # or lib/signal.h hides the C library's
  include_directories: root_include,
  link_whole: engine_parts,
  pic: true)
engine_dep = declare_dependency(
  link_with: engine_lib,
  dependencies: engine_deps,
  include_directories: root_include)
