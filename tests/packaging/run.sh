#!/usr/bin/env bash
# Tries each way of installing the last commit, as docs/install.md gives it, with the sources gone
# by the time the plugin runs. Nothing is installed outside a temporary folder.
#
# Usage: tests/packaging/run.sh [MESON-OPTION...]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../../packaging/setup.sh"

options=("$@")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset BUILD_DIR GST_PLUGIN_PATH LD_LIBRARY_PATH
export GST_REGISTRY=$work/registry.bin

# The first two builds differ only in their folder, so with ccache the second compiles next to
# nothing. Its depend mode spares nvcc a run as a preprocessor, which sees only the device's code.
if have ccache && have nvcc; then
  mkdir bin
  ln -s "$(command -v ccache)" bin/nvcc
  PATH=$work/bin:$PATH
fi
export CCACHE_DIR=$work/ccache CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1

# A repository of its own, because the checkout may be shallow or on no branch.
git init -q -b main origin
git -C "$root" archive HEAD | tar -x -C origin
git -C origin add -A
git -C origin -c user.name=test -c user.email=test@localhost commit -qm 'Test packaging'
url=file://$work/origin

# expect_plugin FILE: GStreamer loads that file, it filters rightly, it exports nothing else, and it
# links none of the command's GPL libraries.
expect_plugin() {
  gst-inspect-1.0 cufft | grep -F -- "$1"

  printf '\x00\x28\x00\x00' >impulse.raw
  gst-launch-1.0 -q filesrc location=impulse.raw ! rawvideoparse format=gray8 width=4 height=1 \
    ! cufftconvolve kernel-taps='"1 2 1"' ! filesink location=filtered.raw
  [[ $(od -An -tu1 filtered.raw | xargs) == '10 20 10 0' ]]

  [[ $(readelf -d "$1") != *@(libav|exiv2)* ]]
  nm -D --defined-only --format=just-symbols "$1" | sort |
    diff - <(printf 'gst_plugin_cufft_%s\n' get_desc register)
}

# expect_command PREFIX: the program there finds its plugin by itself, and has a manual and a
# completion.
expect_command() (
  unset GST_PLUGIN_PATH
  printf '\x00\x28\x00\x00' | ffmpeg -v error -y -f rawvideo -pix_fmt gray -s 4x1 -i - impulse.png
  "$1/bin/gst-cufft" convolve impulse.png filtered.png 'kernel-taps=1 2 1'
  [[ $(ffmpeg -v error -i filtered.png -f rawvideo - | od -An -tu1 | xargs) == '10 20 10 0' ]]

  ffmpeg -v error -y -f lavfi -i testsrc2=size=64x48:duration=0.2 -f lavfi -i sine=duration=0.2 in.mp4
  "$1/bin/gst-cufft" bokeh in.mp4 out.mp4
  [[ $(ffprobe -v error -show_entries stream=codec_name -of csv=p=0 out.mp4 | xargs) == 'h264 aac' ]]

  zgrep -F "$("$1/bin/gst-cufft" --version | sed -n 1p)" "$1"/share/man/man1/gst-cufft.1*
  bash -ec 'source "$1"; complete -p gst-cufft' - "$1/share/bash-completion/completions/gst-cufft"
)

# With the hint obeyed to the letter.
test_install() {
  git clone -q "$url" clone
  meson setup --prefix="$work/a user's prefix" -Dtests=disabled "${options[@]}" clone/build clone
  meson install -C clone/build | tee install.log
  meson dist -C clone/build --no-tests
  mv clone/build/meson-dist/*.tar.xz .
  rm -rf clone

  eval "$(grep '^ *export ' install.log)"
  expect_plugin "$GST_PLUGIN_PATH/libgstcufft.so"
  expect_command "$work/a user's prefix"
}

test_deb_from_tarball() {
  local plugins

  mkdir source
  tar -xf gst-cufft-*.tar.xz -C source --strip-components=1
  source/packaging/deb.sh "${options[@]}" | tee deb.log
  meson install -C source/build-deb --destdir "$work/tarball"
  rm -rf source

  plugins=$(pkg-config --variable=pluginsdir gstreamer-1.0)
  [[ $(<deb.log) != *'export GST_PLUGIN_PATH'* ]]
  dpkg-deb --field ./*.deb Depends | grep libgstreamer1.0-0 | grep libavformat | grep libvips
  apt-get install --simulate ./*.deb
  dpkg-deb --extract ./*.deb deb
  for tree in tarball deb; do
    GST_PLUGIN_PATH=$work/$tree$plugins expect_plugin "$work/$tree$plugins/libgstcufft.so"
    expect_command "$work/$tree/usr"
  done
}

test_subproject() {
  cp -r "$root/tests/packaging/application" .
  cp "$root/pipelines/embed.c" application/
  mkdir application/subprojects
  # The wrap file that the docs give, with this URL.
  sed -n "/^\[wrap-git\]/,/^dependency_names/{s|^url = .*|url = $url|; p}" "$root/docs/install.md" \
    >application/subprojects/gst-cufft.wrap
  meson setup --prefix="$work/built-in" "${options[@]/#-D/-Dgst-cufft:}" application/build application
  meson install -C application/build --skip-subprojects
  rm -rf application

  GST_PLUGIN_SYSTEM_PATH=$(pkg-config --variable=pluginsdir gstreamer-1.0) built-in/bin/application |
    diff - "$root/tests/pipelines/embed.txt"
}

passed=0 failed=0
for test in install deb_from_tarball subproject; do
  # Not as a condition, which would switch off errexit inside.
  set +e
  (set -ex && "test_$test") >log 2>&1
  status=$?
  set -e
  if ((status == 0)); then
    echo "ok $test" && passed=$((passed + 1))
  else
    tail -n 40 log && echo "not ok $test" && failed=$((failed + 1))
  fi
done
echo "$passed passed, $failed failed, 0 skipped"
((failed == 0))
