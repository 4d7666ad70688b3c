# shellcheck shell=bash

# require_packages LIST...: installs the missing Debian packages of each packages-LIST.txt.
require_packages() {
  local list wanted=() missing=() sudo=()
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
  echo "Installing Debian packages: ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
