#!/usr/bin/env bash
# Usage: bare_debian.sh SUITE [FOLDER]
#
# Gives the README's first two commands on a Debian that has nothing but apt, such as `bookworm` or
# `trixie`. It needs root and mmdebstrap. With FOLDER the system is kept there, and the same command
# goes on with it.
set -euo pipefail
suite=${1:?name a release of Debian, such as trixie}
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
if (($# > 1)); then
  system=$2
else
  system=$(mktemp --directory)
  trap 'rm -rf --one-file-system "$system"' EXIT
fi

if [[ ! -d $system/netkiln ]]; then
  mmdebstrap --variant=apt "$suite" "$system"
  cp /etc/hosts /etc/resolv.conf "$system/etc"
  mkdir "$system/netkiln"
fi
git -C "$checkout" ls-files -z | tar -C "$checkout" --null --files-from=- -c | tar -C "$system/netkiln" -x

mapfile -t commands < <(grep -m 2 '^\./dev ' "$checkout/README.md")
((${#commands[@]} == 2))
for command in "${commands[@]}"; do
  echo "$suite: $command"
  # The mounts, and any process that is left, end with the namespaces.
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child bash -euc '
    mount --bind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount --rbind /dev "$0/dev"
    chroot "$0" env --ignore-environment --chdir=/netkiln HOME=/root \
      PATH=/usr/sbin:/usr/bin:/sbin:/bin bash -c "$1" && exit' "$system" "$command"
done
echo "$suite: both commands pass"
