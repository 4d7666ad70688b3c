#!/usr/bin/env bash
# Usage: bare_debian.sh SUITE [FOLDER]
#
# Gives the README's first two commands on a Debian that has nothing but apt, such as `bookworm` or
# `trixie`. It needs root and debootstrap. With FOLDER the system is kept there, and the same command
# goes on with it.
set -euo pipefail
suite=${1:?name a release of Debian, such as trixie}
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=tests/install/bare_system.sh
source "$checkout/tests/install/bare_system.sh"

make_system "$@"
git -C "$checkout" ls-files -z | tar -C "$checkout" --null --files-from=- -c | tar -C "$system/netkiln" -x

mapfile -t commands < <(grep -m 2 '^\./dev ' "$checkout/README.md")
((${#commands[@]} == 2))
for command in "${commands[@]}"; do
  echo "$suite: $command"
  in_system 0 HOME=/root bash -c "$command"
done
echo "$suite: both commands pass"
