#!/usr/bin/env bash
# Builds the library under the thread sanitizer, and predicts from many threads at once. That build
# takes some minutes, so CI leaves it out.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

"$root/dev" build
cmake -S "$root" --preset threads --log-level=WARNING
cmake --build "$root/build/threads" --parallel "$(nproc)" --target test_busy_host

folder=$(mktemp --directory)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
PATH=$root/build/release/bin:$PATH "$root/tests/library/make_runs.sh"
"$root/build/release/bin/netkiln" pack mixed --out mixed.tar.gz
export TSAN_OPTIONS=suppressions=$root/tests/library/unseen_locks.txt
for threads in 1 3; do
  "$root/build/threads/bin/test_busy_host" $threads mixed mixed.tar.gz prose wide pictures
done
echo "thread sanitizer: no findings"
