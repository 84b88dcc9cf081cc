foreach topic : ['deconvolve', 'denoise', 'match', 'match-weights']
  program = executable('test-' + topic, 'test-' + topic + '.c',
    topic.startswith('match') ? 'match-reference.c' : [], dependencies: support_dep)
  test(topic, program, protocol: 'tap', suite: 'jobs', timeout: 600, env: plugin_env,
    depends: plugin)
endforeach

foreach topic : ['temporal', 'temporal-stream']
  program = executable('test-' + topic, 'test-' + topic + '.c', 'temporal-chain.c',
    dependencies: support_dep)
  test(topic, program, protocol: 'tap', suite: 'jobs', timeout: 600, env: plugin_env,
    depends: plugin)
endforeach

analytics_dep = dependency('gstreamer-analytics-1.0', required: false)
foreach topic : ['region', 'region-hiding', 'region-stream', 'stabilize', 'stabilize-stream']
  program = executable('test-' + topic, 'test-' + topic + '.c',
    topic.startswith('region') ? 'region-model.c' : 'shots.c',
    c_args: analytics_dep.found() ? ['-DGST_USE_UNSTABLE_API', '-DHAVE_GST_ANALYTICS'] : [],
    dependencies: [support_dep, analytics_dep])
  test(topic, program, protocol: 'tap', suite: 'jobs', timeout: 600, env: plugin_env,
    depends: plugin)
endforeach

foreach topic : ['defocus', 'defocus-maps', 'defocus-streams']
  program = executable('test-' + topic, 'test-' + topic + '.c', 'defocus-reference.c',
    dependencies: support_dep)
  test(topic, program, protocol: 'tap', suite: 'jobs', timeout: 600, env: plugin_env,
    depends: plugin)
endforeach
