#!/usr/bin/env bash
# Installs the committed checkout with pip, from a git URL and from a wheel, each into a fresh
# environment. With the checkout gone, it runs the package's tests of runs and of peers in both.
# usage: python_package.sh PYTHON, one that has scikit-build-core, scikit-learn, pandas and PyTorch
set -euo pipefail
python=${1:?give a Python that has scikit-build-core, scikit-learn, pandas and PyTorch}
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

git clone --quiet "$root" checkout
for way in url wheel; do
  "$python" -m venv --system-site-packages --without-pip "$way"
done
offline=(--quiet --no-build-isolation --no-index --no-deps --no-cache-dir)
url/bin/python -m pip install "${offline[@]}" "git+file://$scratch/checkout"
"$python" -m pip wheel "${offline[@]}" --wheel-dir wheels ./checkout
wheel/bin/python -m pip install "${offline[@]}" wheels/netkiln-*.whl
rm -rf checkout

for way in url wheel; do
  for part in runs sweeps peers; do
    NETKILN_PROGRAM=$scratch/$way/bin/netkiln "$way/bin/python" -B \
      "$root/tests/support/unittests.py" "$root/tests/python/test_$part.py"
  done
done
