# shellcheck shell=bash
# Takes a fresh Debian or Ubuntu machine to a configured build. Sourced by pipelines/demo.sh,
# tests/run.sh, packaging/deb.sh and .ci/run. BUILD_DIR names another build folder than build/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m -- "${BUILD_DIR:-$root/build}")

# NVIDIA's packages leave nvcc off the PATH.
[[ ! -x /usr/local/cuda/bin/nvcc ]] || PATH=$PATH:/usr/local/cuda/bin

have() {
  command -v "$1" >/dev/null
}

# install_missing PACKAGE...
install_missing() {
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)

  if ! have apt-get; then
    echo "This is not Debian or Ubuntu, so nothing is installed. Needed: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# install_build_packages [PACKAGE...]: what the plugin is built from, and PACKAGE too.
install_build_packages() {
  # LLVM's libunwind passes for libunwind-dev, but lacks the .pc file that GStreamer's requires.
  local packages=(build-essential meson ninja-build pkg-config libunwind-dev libgstreamer1.0-dev
    libgstreamer-plugins-base1.0-dev libpng-dev libjpeg-dev libtiff-dev libopenexr-dev
    libcfitsio-dev libexif-dev libav{format,filter}-dev libvips-dev libgexiv2-dev shared-mime-info)

  if have nvcc; then
    packages+=(libgstreamer-plugins-bad1.0-dev libgl-dev)
  elif have nvidia-smi; then
    echo "There is an NVIDIA driver but no nvcc, so the GPU is not used. See docs/install.md." >&2
  fi
  install_missing "${packages[@]}" "$@"
}

# install_player_packages [PACKAGE...]: the above, and what reads, writes and shows video.
install_player_packages() {
  install_build_packages gstreamer1.0-{tools,libav,x} gstreamer1.0-plugins-{base-apps,good,bad,ugly} "$@"
}

install_test_packages() {
  install_player_packages ffmpeg python3-{gi,gst-1.0,numpy,scipy,opencv,imageio,pil,skimage} \
    gir1.2-gst-plugins-base-1.0 gstreamer1.0-opencv opencv-data libvips-tools mkvtoolnix \
    gstreamer1.0-gl libgl1-mesa-dri "$@"
}

# configure [MESON-OPTION...]: sets up $build, unless it is set up already. CUDA code takes minutes to
# compile, so it is made only for this machine's GPUs, unless the options say otherwise.
configure() {
  local gpus options=()

  [[ ! -f $build/build.ninja ]] || return 0
  gpus=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || gpus=''
  if [[ $gpus =~ ^[0-9.[:space:]]+$ ]]; then
    options=("-Dcuda-architectures=$(sort -u <<<"${gpus//./}" | paste -sd,)")
  elif [[ -z $gpus && ! -e /etc/nv_tegra_release && $* != *-Dcuda* ]]; then
    options=(-Dcuda=disabled)
    ! have nvcc || echo "nvidia-smi finds no GPU, so this build is for the CPU. When there is one, delete $build." >&2
  fi
  meson setup "${options[@]}" "$@" "$build" "$root"
}
