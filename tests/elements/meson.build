foreach topic : ['colour', 'formats', 'geometry']
  program = executable('test-' + topic, 'test-' + topic + '.c', dependencies: support_dep)
  if is_variable('plugin')
    test(topic, program, protocol: 'tap', suite: 'elements', timeout: 900, env: plugin_env,
      depends: plugin)
  endif
endforeach
