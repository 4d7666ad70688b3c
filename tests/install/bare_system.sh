# shellcheck shell=bash

# make_system SUITE [FOLDER]: sets `system` to a Debian that has nothing but apt. Without FOLDER it
# is removed at the exit.
make_system() {
  if (($# > 1)); then
    system=$2
  else
    system=$(mktemp --directory)
    chmod 755 "$system"
    trap 'rm -rf --one-file-system "$system"' EXIT
  fi
  if [[ ! -d $system/netkiln ]]; then
    debootstrap --variant=minbase "$1" "$system"
    cp /etc/hosts /etc/resolv.conf "$system/etc"
    mkdir "$system/netkiln" "$system/opt/lent"
  fi
}

# in_system USER_ID [NAME=VALUE...] COMMAND...: runs in /netkiln, and may read the folder that
# `lent` names as /opt/lent. The mounts, and any process that is left, end with the namespaces.
in_system() {
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child bash -euc '
    mount --bind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount -t devpts -o ptmxmode=666 devpts "$0/dev/pts"
    mount -t tmpfs tmpfs "$0/dev/shm"
    [[ -z $1 ]] || mount --bind -o ro "$1" "$0/opt/lent"
    chroot --userspec="$2:$2" "$0" env --ignore-environment --chdir=/netkiln \
      PATH=/usr/sbin:/usr/bin:/sbin:/bin "${@:3}" && exit' "$system" "${lent:-}" "$@"
}
