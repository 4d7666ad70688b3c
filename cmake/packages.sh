# shellcheck shell=bash

# The oldest versions that netkiln builds with, which are Debian 12's.
declare -gA oldest_packages=([g++]=4:12 [cmake]=3.25 [libdnnl-dev]=2.6 [libtbb-dev]=2021.8
  [nlohmann-json3-dev]=3.11 [libfmt-dev]=9.1 [libonnx-dev]=1.12 [libprotobuf-dev]=3.21
  [libjs-chart.js]=3.9)

# unfit_packages PACKAGE...: a line for each that apt lacks, or has only in too old a version.
unfit_packages() {
  local package version oldest
  local -A offered=()
  while read -r package version; do
    offered[$package]=$version
  done < <(LC_ALL=C apt-cache policy "$@" |
    awk '/^[^ ]/ { sub(/:$/, ""); name = $0 } $1 == "Candidate:" && $2 != "(none)" { print name, $2 }')
  for package in "$@"; do
    version=${offered[$package]:-} oldest=${oldest_packages[$package]:-0~}
    if [[ -z $version ]]; then
      echo "  $package is not offered"
    elif dpkg --compare-versions "$version" lt "$oldest"; then
      echo "  $package is ${version#*:}, but must be ${oldest#*:} or later"
    fi
  done
}

# require_packages LIST...: installs the missing Debian packages of each packages-LIST.txt, or none
# of them if the system is too old.
require_packages() {
  local list unfit wanted=() missing=() sudo=()
  for list in "$@"; do
    mapfile -t -O "${#wanted[@]}" wanted < <(grep -v '^#\|^$' "$(dirname "${BASH_SOURCE[0]}")/packages-$list.txt")
  done
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. You need the equivalents of: ${wanted[*]}" >&2
    return
  fi
  mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}" | sort -u) \
    <(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Debian packages are missing: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  unfit=$(unfit_packages "${wanted[@]}")
  if [[ -n $unfit ]]; then
    printf '%s\n' "Nothing was installed, because this system's packages will not do:" "$unfit" \
      "netkiln needs Debian 12 or later. docs/install.md tells how to build with libraries of your own." >&2
    return 1
  fi
  echo "Installing them" >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
