embed = executable('embed', 'embed.c', dependencies: dependency('gstreamer-app-1.0'))
