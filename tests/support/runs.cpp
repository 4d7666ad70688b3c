#include "support/runs.hpp"

#include <fmt/format.h>

#include <random>
#include <stdexcept>

namespace netkiln::test {
namespace {

std::string idx_header(const std::vector<int>& extents) {
  std::string bytes{0, 0, 8, static_cast<char>(extents.size())};
  for (const int extent : extents) {
    bytes += {0, 0, static_cast<char>(extent / 256), static_cast<char>(extent % 256)};
  }
  return bytes;
}

}  // namespace

void write_table_experiment(const Scratch& scratch) {
  std::string table = "x,y,kind\n";
  for (int row = 0; row < 60; ++row) {
    table += fmt::format("{}.{},{},{}\n", row % 3, row * 37 % 100, row * 13 % 17, "abc"[row % 3]);
  }
  scratch.write("table.csv", table);
  scratch.write("table.yaml", R"(dataset: {type: csv, path: table.csv, target: kind}
split: {validation: 12}
model:
  layers:
    - {type: dense, name: hidden, units: 8, activation: tanh}
    - {type: dense, name: out, units: auto}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.01}
metrics: [accuracy]
training: {epochs: 4, batch_size: 8}
)");
}

void write_image_experiment(const Scratch& scratch) {
  constexpr int rows = 180;
  constexpr int side = 12;
  std::mt19937 random(1);
  std::string images = idx_header({rows, side, side, 3});
  std::string labels = idx_header({rows});
  for (int row = 0; row < rows; ++row) {
    labels += static_cast<char>(row % 3);
    for (int value = 0; value < side * side * 3; ++value) {
      images += static_cast<char>(random() % 256);
    }
  }
  scratch.write("images.idx", images);
  scratch.write("labels.idx", labels);
  scratch.write("images.yaml", R"(
dataset: {type: idx, inputs: images.idx, targets: labels.idx, scale: 0.004}
split: {validation: 36}
model:
  layers:
    - {type: conv2d, filters: 16, kernel: 3, padding: same}
    - {type: batch_norm, activation: relu}
    - {type: max_pool2d, kernel: 2}
    - {type: dropout, rate: 0.2}
    - {type: dense, units: auto}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.01}
schedule: {type: plateau, patience: 2, factor: 0.7, warmup: 4 steps}
metrics: [accuracy, f1]
training:
  epochs: 200
  batch_size: 32
  augment: [random_flip, {type: random_crop, padding: 1}]
  early_stopping: {metric: loss, patience: 15}
logging: {every: 3 steps, checkpoint_every: 2 steps}
)");
}

Outcome succeed(const Scratch& scratch, const std::string& command) {
  Outcome outcome = scratch.shell(command);
  if (outcome.status != 0) {
    throw std::runtime_error(fmt::format("'{}' exited with {}:\n{}{}", command, outcome.status,
                                         outcome.out, outcome.err));
  }
  return outcome;
}

bool same_results(const Scratch& scratch, const std::string& run, const std::string& other) {
  return scratch.read(run + "/metrics.jsonl") == scratch.read(other + "/metrics.jsonl") &&
         scratch.read(run + "/model.safetensors") == scratch.read(other + "/model.safetensors");
}

void flip_bit(const Scratch& scratch, const std::string& name, std::size_t from_end) {
  std::string bytes = scratch.read(name);
  bytes.at(bytes.size() - from_end) ^= 1;
  scratch.write(name, bytes);
}

void edit_file(const Scratch& scratch, const std::string& name, const std::string& old_text,
               const std::string& new_text) {
  std::string bytes = scratch.read(name);
  scratch.write(name, bytes.replace(bytes.find(old_text), old_text.size(), new_text));
}

}  // namespace netkiln::test
