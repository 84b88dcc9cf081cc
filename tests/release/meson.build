release_env = plugin_env
release_env.set('PYTHONPATH', meson.project_source_root() / 'tests/pipelines')
release_args = ['-B', files('test_release.py'), gst_cuda_dep.found().to_string()]

test('release', python_runner,
  args: tests_python.found() ? release_args : no_python,
  env: release_env,
  depends: [plugin, command],
  protocol: 'tap',
  suite: 'pipelines',
  timeout: 300)
