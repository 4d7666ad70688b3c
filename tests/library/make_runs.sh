#!/usr/bin/env bash
# Trains small runs in the current folder: `mixed`, a table with many kinds of columns; `prose`;
# `pictures`, with a convolution; and `wide`, whose layers are cut into slices.
set -euo pipefail

awk 'BEGIN {
  print "size,colour,code,day,share,remark,kind,price"
  split("red green blue", colours)
  for (row = 0; row < 120; ++row)
    printf "%s,%s,%d,2024-%02d-%02d,%d%%,%s and %s,%s,%d\n", row % 11 ? row * 37 % 100 / 8 : "",
      row % 13 ? colours[row % 3 + 1] : "", row % 4, row % 12 + 1, row % 28 + 1, row * 7 % 90 + 5,
      colours[row * 5 % 3 + 1], colours[row % 2 + 1], row % 3 ? "cheap" : "dear", 900 + row * 13 % 70
}' >mixed.csv

cat >mixed.yaml <<'YAML'
dataset: {type: csv, path: mixed.csv, target: [kind, price], embed: [code], ignore: [remark], missing: [-99]}
model:
  layers:
    - {type: embedding, name: codes, size: 3, inputs: [code]}
    - {type: concat, inputs: [input, codes]}
    - {type: dense, name: trunk, units: 16, activation: relu}
    - {type: dense, name: scores, units: auto}
    - {type: dense, name: amount, units: auto, inputs: [trunk]}
heads:
  kind: {output: scores, target: kind, loss: softmax_cross_entropy}
  price: {output: amount, target: price, loss: mse}
optimizer: {type: adam, learning_rate: 0.01}
training: {epochs: 5}
YAML

cat >prose.yaml <<'YAML'
dataset: {type: csv, path: mixed.csv, target: kind, features: [remark], text: [remark], context: 4}
model:
  layers:
    - {type: embedding, size: 8}
    - {type: gru, units: 8, output: last}
    - {type: dense, units: auto}
loss: softmax_cross_entropy
optimizer: adam
training: {epochs: 1}
YAML

cat >wide.yaml <<'YAML'
dataset: {type: csv, path: mixed.csv, target: kind, features: [size, price]}
model:
  layers:
    - {type: dense, units: 320, activation: gelu}
    - {type: dense, units: 320, activation: relu}
    - {type: dense, units: auto}
loss: softmax_cross_entropy
optimizer: adam
training: {epochs: 1}
YAML

# IDX files of 8 pictures of 6×6×3 bytes, and their labels.
{ printf '\0\0\10\4\0\0\0\10\0\0\0\6\0\0\0\6\0\0\0\3' && head -c 864 mixed.csv; } >pictures.idx
printf '\0\0\10\1\0\0\0\10\0\1\2\0\1\2\0\1' >labels.idx
cat >pictures.yaml <<'YAML'
dataset: {type: idx, inputs: pictures.idx, targets: labels.idx, scale: 0.004}
model:
  layers:
    - {type: conv2d, filters: 16, kernel: 3, padding: same, activation: relu}
    - {type: conv2d, filters: 16, kernel: 3}
    - {type: batch_norm}
    - {type: dense, units: auto}
loss: softmax_cross_entropy
optimizer: adam
training: {epochs: 2}
YAML

for name in mixed prose wide pictures; do
  netkiln run $name.yaml --out $name --quiet >/dev/null
done
