#!/usr/bin/env bash
# Installs what is missing, and builds gstreamer1.0-cufft_VERSION_ARCH.deb in the current folder.
#
# Usage: packaging/deb.sh [MESON-OPTION...]      such as: -Dcuda=disabled
set -euo pipefail
BUILD_DIR=${BUILD_DIR:-$(dirname "${BASH_SOURCE[0]}")/../build-deb}
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

name=gstreamer1.0-cufft
tree=$build/debian/$name

# A package is for other machines too, so it is not narrowed to this one's GPUs by configure().
install_build_packages
again=()
[[ ! -f $build/build.ninja ]] || again=(--reconfigure)
meson setup "${again[@]}" --prefix=/usr --strip -Dtests=disabled -Dcommand=enabled "$@" \
  "$build" "$root"
ninja -C "$build"

umask 022
rm -rf "$build/debian"
meson install -C "$build" --no-rebuild --destdir "$tree"
find "$tree" -name '*.1' -exec gzip -9n {} +
install -Dm644 "$root/LICENSE" "$tree/usr/share/doc/$name/copyright"
cp -r "$root"/{README,CHANGELOG}.md "$root/docs" "$tree/usr/share/doc/$name/"

# dpkg-shlibdeps insists on a source package's control file. CUDA need not come from a package.
touch "$build/debian/control"
depends=$(cd "$build" && find "$tree" \( -name '*.so' -o -path '*/bin/gst-cufft' \) \
  -exec dpkg-shlibdeps -O --ignore-missing-info {} +)
version=$(meson introspect --projectinfo "$build" |
  python3 -c 'import json, sys; print(json.load(sys.stdin)["version"])')

# GIO needs shared-mime-info to name the format of a kernel file that is refused.
mkdir "$tree/DEBIAN"
cat >"$tree/DEBIAN/control" <<END
Package: $name
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The gst-cufft contributors
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, gstreamer1.0-plugins-base, shared-mime-info
Recommends: gstreamer1.0-libav, gstreamer1.0-plugins-good,
 gstreamer1.0-plugins-bad, gstreamer1.0-plugins-ugly, gstreamer1.0-tools
Section: video
Priority: optional
Description: GStreamer plugin that filters video with kernels of any size
 Convolution, deconvolution, frequency filters and template matching through
 the FFT, on an NVIDIA GPU or the CPU. The program gst-cufft applies them to
 videos and photographs. It links FFmpeg and Exiv2, and so is under the GPL.
END
dpkg-deb --root-owner-group --build "$tree" .
