# The distribution's modules are not seen by a Python from pyenv or conda that is first on the PATH.
foreach candidate : ['python3', '/usr/bin/python3']
  tests_python = import('python').find_installation(candidate,
    modules: ['cv2', 'gi', 'numpy', 'scipy'],
    required: false)
  if tests_python.found()
    break
  endif
endforeach
if not tests_python.found()
  warning('The pipeline tests need OpenCV, PyGObject, NumPy and SciPy; tests/run.sh installs them')
  subdir_done()
endif

foreach topic, arguments : {'applications': [embed], 'docs': [], 'migrating': [], 'scripts': []}
  test(topic, tests_python,
    args: ['-B', files('test_' + topic + '.py'), arguments],
    env: plugin_env,
    depends: plugin,
    protocol: 'tap',
    suite: 'pipelines',
    timeout: 900)
endforeach
