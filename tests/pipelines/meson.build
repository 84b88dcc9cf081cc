# The distribution's modules are not seen by a Python from pyenv or conda that is first on the PATH.
foreach candidate : ['python3', '/usr/bin/python3']
  tests_python = import('python').find_installation(candidate,
    modules: ['cv2', 'gi', 'numpy', 'PIL', 'scipy'],
    required: false)
  if tests_python.found()
    break
  endif
endforeach
python_runner = tests_python.found() ? tests_python : skipper
no_python = skip_because + 'it needs OpenCV, PyGObject, NumPy, Pillow and SciPy; tests/run.sh installs them'

foreach topic, arguments : {'applications': [embed],
    'command_effects': [], 'command_failures': [], 'command_gpu': [], 'command_jobs': [],
    'command_pictures': [], 'command_tracks': [], 'command_video': [],
    'depth': [], 'docs': [], 'effects': [], 'examples': [], 'faces': [], 'files': [],
    'migrating': [], 'restoring': [], 'scripts': []}
  test(topic, python_runner,
    args: tests_python.found() ? ['-B', files('test_' + topic + '.py'), arguments] : no_python,
    env: plugin_env,
    depends: [plugin, command],
    protocol: 'tap',
    suite: 'pipelines',
    timeout: 900)
endforeach
