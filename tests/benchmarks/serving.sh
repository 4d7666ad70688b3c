#!/usr/bin/env bash
# serving.sh FOLDER: times the C library beside onnxruntime, on the models that `init` writes for
# three of the public tables in FOLDER. ONNXRUNTIME names a prefix that has its C interface; without
# it, micromamba makes one.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tables=$(realpath "${1:?name the folder of the tables}")
prefix=${ONNXRUNTIME:-$root/build/onnxruntime}

[[ -d $prefix ]] ||
  micromamba create --yes --quiet --prefix "$prefix" -c conda-forge 'onnxruntime-cpp=*=*cpu' >&2
"$root/dev" build
cmake -B "$root/build/release" -S "$root" -Wno-dev -Donnxruntime_DIR="$prefix/lib/cmake/onnxruntime" >&2
cmake --build "$root/build/release" --target serving >&2

folder=$(mktemp --directory)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
PATH=$root/build/release/bin:$PATH
echo "| table | rows | threads | netkiln | onnxruntime, --raw | onnxruntime, encoded |"
for task in penguins.csv:species adult.data:last housing.csv:median_house_value; do
  table=$tables/${task%:*} name=${task%%.*}
  {
    netkiln init "$table" --target "${task#*:}" --out "$name.yaml"
    netkiln run "$name.yaml" --out "$name" --quiet
    netkiln export "$name" --raw --out "$name-raw.onnx"
    netkiln export "$name" --out "$name.onnx"
  } >&2
  serving "$name" "$table" "$name-raw.onnx" "$name.onnx"
done
