topics = ['box', 'coarse', 'colour', 'cropping', 'cuda-memory', 'defaults', 'formats', 'geometry',
  'holes', 'invariants', 'kernels', 'light', 'live', 'neighbours', 'packed', 'passthrough',
  'properties', 'restoration', 'spectrum', 'stereo', 'streaming', 'topology', 'values']

foreach topic : topics
  program = executable('test-' + topic, 'test-' + topic + '.c', dependencies: support_dep)
  test(topic, program, protocol: 'tap', suite: 'elements', timeout: 900, env: plugin_env,
    depends: plugin)
endforeach
