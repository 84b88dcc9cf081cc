watch_dep = declare_dependency(
  link_with: static_library('watch', 'driver.c', 'watch.c',
    dependencies: [support_dep, dependency('gmodule-no-export-2.0')]),
  dependencies: support_dep)

# Any test program that links this and exports its symbols can run under ThreadSanitizer.
under_tsan = get_option('b_sanitize').contains('thread')
tsan_glib = under_tsan ? files('tsan-glib.c') : []

robustness_tests = {}
foreach topic : ['bad-frames', 'concurrency', 'device', 'interruption', 'leaks', 'limits', 'walk']
  robustness_tests += {topic: executable('test-' + topic, 'test-' + topic + '.c', tsan_glib,
    dependencies: watch_dep,
    export_dynamic: true)}
endforeach

fault_wraps = []
foreach function : ['gcf_cpu_backend_new', 'gcf_cuda_backend_new', 'gcf_pool_take', 'gcf_block_ref',
    'gcf_block_unref', 'g_try_malloc', 'g_try_malloc0', 'g_try_malloc_n', 'g_try_malloc0_n']
  fault_wraps += '-Wl,--wrap=' + function
endforeach
robustness_tests += {'faults': executable('test-faults', 'test-faults.c', 'faults.c', tsan_glib,
  dependencies: [watch_dep, elements_dep],
  export_dynamic: true,
  c_args: '-fvisibility=default', # the linker also wraps the references of libgstgl
  link_args: fault_wraps)}

foreach topic, program : robustness_tests
  # GStreamer's plugin scanner cannot load ThreadSanitizer, so there the program loads the plugin.
  loads_plugin = under_tsan and topic != 'faults'
  env = under_tsan ? environment({'G_SLICE': 'always-malloc'}) : plugin_env
  if topic in ['interruption', 'limits']
    # Meson has malloc fill each block, which takes seconds with these kernels.
    env.set('MALLOC_PERTURB_', '0')
  elif topic == 'leaks'
    # The slices that GLib keeps for later would look like growth.
    env.set('G_SLICE', 'always-malloc')
  endif
  test(topic, program,
    args: loads_plugin ? ['--gst-plugin-load=' + plugin.full_path()] : [],
    env: env,
    depends: plugin,
    is_parallel: topic not in ['device', 'leaks'], # they need the GPU's memory to themselves
    protocol: 'tap',
    suite: 'robustness',
    timeout: 900)
endforeach
