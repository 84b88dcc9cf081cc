foreach topic : ['match', 'match-weights', 'temporal']
  program = executable('test-' + topic, 'test-' + topic + '.c', dependencies: support_dep)
  test(topic, program, protocol: 'tap', suite: 'jobs', timeout: 600, env: plugin_env,
    depends: plugin)
endforeach
