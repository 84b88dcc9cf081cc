# Random scenes, their right results, and their way through any back end's table.
scenes_dep = declare_dependency(
  link_with: static_library('scenes',
    'answer.c', 'kernels.c', 'mirror.c', 'plain.c', 'run.c', 'scene.c',
    dependencies: engine_dep),
  dependencies: engine_dep)

foreach topic : ['passes', 'routes']
  program = executable('test-' + topic, 'test-' + topic + '.c', dependencies: scenes_dep)
  test(topic, program, protocol: 'tap', suite: 'backends', timeout: 600)
endforeach
