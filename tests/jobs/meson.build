foreach topic : ['deconvolve', 'match', 'match-weights', 'temporal']
  program = executable('test-' + topic, 'test-' + topic + '.c', dependencies: support_dep)
  test(topic, program, protocol: 'tap', suite: 'jobs', timeout: 600, env: plugin_env,
    depends: plugin)
endforeach

foreach topic : ['region', 'region-stream']
  program = executable('test-' + topic, 'test-' + topic + '.c', 'region-model.c',
    dependencies: [support_dep, analytics_dep])
  test(topic, program, protocol: 'tap', suite: 'jobs', timeout: 600, env: plugin_env,
    depends: plugin)
endforeach
