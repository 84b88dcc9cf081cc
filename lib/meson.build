# Each folder adds its sources, and what they need, to the one engine library.
engine_sources = files('error.c', 'pixel/format.c', 'pixel/layout.c')
engine_deps = [glib_deps, math_dep]
engine_args = []
engine_parts = []

subdir('kernel')
subdir('files')
subdir('device')
subdir('cpu')
subdir('cuda')
subdir('plan')
subdir('graph')
subdir('jobs')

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
