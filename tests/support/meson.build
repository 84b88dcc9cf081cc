support_deps = [math_dep]
foreach module : ['gstreamer', 'gstreamer-app', 'gstreamer-controller', 'gstreamer-video']
  support_deps += dependency(module + '-1.0')
endforeach

support_dep = declare_dependency(
  link_with: static_library('support',
    'colour.c', 'compare.c', 'expect.c', 'filter.c', 'folder.c', 'frame.c', 'lineup.c', 'plans.c',
    'reference.c', 'rig.c', 'setup.c',
    include_directories: root_include,
    dependencies: support_deps),
  include_directories: root_include,
  dependencies: support_deps)
