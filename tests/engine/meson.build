foreach topic : ['capacity', 'planner', 'work']
  program = executable('test-' + topic, 'test-' + topic + '.c', 'stream.c',
    '../support/folder.c',
    c_args: cpu_sanitized ? ['-DSANITIZED'] : [],
    dependencies: scenes_dep)
  test(topic, program, protocol: 'tap', suite: 'engine', timeout: 300)
endforeach
