#!/usr/bin/env bash
# Usage: PEERS=ENVIRONMENT bare_bundle.sh SUITE [FOLDER]
#
# Follows the README with the tarball and then with the wheel of `./dev dist`, as an ordinary user
# in a folder with a space, on a Debian that has nothing but apt, such as `bullseye` or `trixie`.
# It needs root, debootstrap and dataset-fashion-mnist. With FOLDER the system is kept there.
# PEERS names a conda environment with PyTorch and scikit-learn, as Debian 11's Python is too old.
# shellcheck disable=SC2016
set -euo pipefail
suite=${1:?name a release of Debian, such as bullseye}
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
lent=${PEERS:-$checkout/build/peers}
[[ -x $lent/bin/python ]] || { echo "run .ci/run first, or set PEERS: $lent has no Python" >&2 && exit 1; }
# shellcheck source=tests/install/bare_system.sh
source "$checkout/tests/install/bare_system.sh"

make_system "$@"
home="/home/a user"
rm -rf "${system:?}$home"
mkdir -p "$system$home"/{tarball,wheel,data}
cp "$checkout"/dist/netkiln-*.{tar.gz,whl} "$system$home"
cp -r /usr/share/datasets/fashion-mnist "$system$home/data/fashion_mnist"
# The README's files, and its commands but for those that install or download.
for way in tarball wheel; do
  awk -v folder="$system$home/$way" '
    /^```/ { kind = $0; first = 1; next }
    first { first = 0; name = $2; wanted = $1 == "netkiln" && !/--pretrained/ }
    kind == "```yaml" { print > (folder "/" name) }
    kind == "```sh" && wanted { print > (folder "/readme.sh") }' "$checkout/README.md"
done
chown -R 1000:1000 "$system$home"

as_user() {
  in_system 1000 HOME="$home" NETKILN_DATA="$home/data" NETKILN_OFFLINE=1 bash -euc "cd; $1"
}

# A program that uses the library may have loaded the system's C++ runtime, as the last line does.
as_user 'tar -xzf netkiln-*.tar.gz
  PATH=$(echo "$HOME"/netkiln-*/bin):$PATH
  cd tarball
  bash -ex readme.sh
  netkiln plot results/swiglu --out swiglu.pdf
  grep -aq LiberationSans swiglu.pdf
  netkiln export results/swiglu --out swiglu.onnx
  LD_PRELOAD=libstdc++.so.6 netkiln reproduce results/swiglu'
as_user '/opt/lent/bin/python -m venv --system-site-packages env
  . env/bin/activate
  pip install --quiet --no-index netkiln-*.whl
  cd wheel
  bash -ex readme.sh
  # netkiln loads its library at the first use of a name.
  for order in "import torch; from netkiln import run" "from netkiln import run; import torch"; do
    python -c "$order
square = torch.ones(300, 300)
assert (square @ square).mean() == 300
assert run(\"swiglu.yaml\").metrics[\"test\"][\"accuracy\"] > 0.8
assert (square @ square).mean() == 300"
  done'
echo "$suite: the tarball and the wheel pass"
