#!/usr/bin/env bash
# Checks the portable hashes under clang, and on an emulated Arm CPU. It needs Debian on x86-64, and
# root or user namespaces. The first call takes about ten minutes, so CI leaves it out.
#   other_machines.sh [clang] [arm]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

require() {
  command -v "$1" >/dev/null || { echo "other_machines: install the package $2" >&2 && exit 1; }
}

# build NAME CMAKE_OPTION...
build() {
  cmake -S "$root" --preset release -B "$root/build/$1" --log-level=WARNING -DNETKILN_TESTS=OFF "${@:2}"
  cmake --build "$root/build/$1" --parallel "$(nproc)" --target netkiln
}

check() { python3 -B "$root/tests/portable/hashes.py" --check "$@"; }

under_clang() {
  require clang++ clang
  build clang -DCMAKE_CXX_COMPILER=clang++
  local set
  for set in ALL AVX2 SSE41; do
    check env ONEDNN_MAX_CPU_ISA=$set "$root/build/clang/bin/netkiln"
  done
}

# The Arm builds of the libraries in cmake/packages-build.txt, unpacked but not installed.
make_sysroot() {
  local packages link
  packages=$(grep -E '^lib|-dev$' "$root/cmake/packages-build.txt" | paste -sd,)
  rm -rf "$1"
  # shellcheck disable=SC2016
  mmdebstrap --variant=extract --arch=arm64 --include="libstdc++6,libgomp1,libc6-dev,$packages" \
    "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$1" - \
    < <(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' | sort -u)
  find "$1" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$1$(readlink "$link")" "$link"
  done
  cp "$root/cmake/packages-build.txt" "$1"
}

on_arm() {
  require aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
  require mmdebstrap mmdebstrap
  require qemu-aarch64 qemu-user
  local sysroot=$root/build/arm-sysroot cpu
  mkdir -p "$root/build"
  cmp -s "$root/cmake/packages-build.txt" "$sysroot/packages-build.txt" || make_sysroot "$sysroot"
  PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig \
    PKG_CONFIG_SYSROOT_DIR=$sysroot \
    build arm -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_SYSROOT="$sysroot" \
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
    -DCMAKE_CXX_FLAGS="-isystem $sysroot/usr/include/aarch64-linux-gnu -isystem $sysroot/usr/include"
  for cpu in cortex-a72:neon max,sve-default-vector-length=32:sve_256; do
    local netkiln=(qemu-aarch64 -L "$sysroot" -cpu "${cpu%:*}" "$root/build/arm/bin/netkiln")
    check "${netkiln[@]}"
    rm -rf "$root/build/arm/run"
    "${netkiln[@]}" run "$root/experiments/quadratic.yaml" --quiet --out "$root/build/arm/run"
    grep "\"instruction_set\": \"${cpu#*:}\"" "$root/build/arm/run/run.json"
  done
}

[[ $# -gt 0 ]] || set -- clang arm
for machine in "$@"; do
  case $machine in
    clang) under_clang ;;
    arm) on_arm ;;
    *) echo "other_machines: '$machine' is neither clang nor arm" >&2 && exit 2 ;;
  esac
done
