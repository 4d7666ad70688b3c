#include <fmt/format.h>

#include <algorithm>

#include "config/yaml.hpp"
#include "data/init/draft.hpp"

namespace netkiln {
namespace {

std::string dataset_text(const Draft& draft) {
  std::string text = "dataset:\n";
  for (const Value& option : draft.dataset.items) {
    text += fmt::format("  {}: {}", option.key, to_flow_yaml(option));
    for (const auto& [name, comment] : draft.comments) {
      text += name == option.key ? "  # " + comment : "";
    }
    text += '\n';
  }
  return text;
}

std::string split_text(const Draft& draft) {
  // Past 10,000 rows, a larger held-out set measures little better.
  const char* size = draft.rows > 66'000 ? "10000" : "0.15";
  std::string text = draft.has_validation ? "" : fmt::format("  validation: {}\n", size);
  text += draft.has_test ? "" : fmt::format("  test: {}\n", size);
  text += draft.method.empty()
              ? ""
              : fmt::format("  method: {}  # {}\n", draft.method, draft.method_reason);
  return text.empty() ? "" : "split:\n" + text;
}

/// Among many classes accuracy goes on rising long after the loss has turned, so it decides when to
/// stop if there are rows enough to measure it. Smoothing then keeps the probabilities modest.
bool stops_on_accuracy(const Draft& draft) {
  return draft.task == Task::classes && draft.target_values > 2 && draft.rows >= 1000;
}

std::string task_text(const Draft& draft) {
  std::string lines = "loss: sigmoid_cross_entropy";
  if (draft.task == Task::numbers) {
    lines = "loss: mse\nmetrics: [rmse, mae, r2]";
  } else if (draft.task == Task::classes) {
    lines = stops_on_accuracy(draft) ? "loss: {type: softmax_cross_entropy, label_smoothing: 0.05}"
                                     : "loss: softmax_cross_entropy";
    lines += "\nmetrics: [accuracy, f1]";
  }
  return fmt::format("# Here {}.\n{}\n", draft.task_reason, lines);
}

struct Recipe {
  std::string layers;
  Index batch_size;
  Index epochs;
};

Index epochs_for(Index steps, Index rows, Index batch_size, Index least, Index most) {
  return std::clamp<Index>(steps * batch_size / rows / 5 * 5, least, most);
}

Recipe dense_recipe(const Draft& draft) {
  const Index batch_size =
      draft.rows < 1000 ? 32 : (draft.rows < 10'000 ? 64 : (draft.rows < 200'000 ? 128 : 512));
  return {
      "    - {type: dense, name: hidden_1, units: 256, activation: relu}\n"
      "    - {type: dropout, rate: 0.1}\n"
      "    - {type: dense, name: hidden_2, units: 128, activation: relu}\n"
      "    - {type: dropout, rate: 0.1}\n",
      batch_size, epochs_for(draft.rows < 10'000 ? 10'000 : 4000, draft.rows, batch_size, 10, 100)};
}

/// Each stage halves the picture, until it is a few pixels wide.
Recipe convolution_recipe(const Draft& draft) {
  const Shape& shape = draft.shape;
  std::string layers =
      shape.rank() == 3
          ? ""
          : fmt::format("    - {{type: reshape, shape: [{}, {}, 1]}}\n", shape[0], shape[1]);
  Index filters = 32;
  for (Index side = std::min(shape[0], shape[1]); side >= 8; side /= 2) {
    layers += fmt::format(
        "    - {{type: conv2d, filters: {}, kernel: 3, padding: same, bias: false}}\n"
        "    - {{type: batch_norm, activation: relu}}\n"
        "    - {{type: max_pool2d, kernel: 2}}\n",
        filters);
    filters = std::min<Index>(2 * filters, 128);
  }
  layers +=
      "    - {type: dense, name: hidden, units: 128, activation: relu}\n    - {type: dropout, "
      "rate: 0.3}\n";
  const Index batch_size = draft.rows < 5000 ? 32 : 64;
  return {layers, batch_size, epochs_for(5000, draft.rows, batch_size, 5, 40)};
}

}  // namespace

std::string experiment_text(const Draft& draft) {
  const Recipe recipe = draft.is_image ? convolution_recipe(draft) : dense_recipe(draft);
  return fmt::format(
      R"(# Written by 'netkiln init' from a look at the data. Change anything that it got wrong.
{}{}
model:
  layers:
{}    - {{type: dense, name: output, units: auto}}

{}
optimizer: {{type: adamw, learning_rate: 0.002, weight_decay: 0.05}}
schedule: cosine
training:
  epochs: {}
  batch_size: {}
  early_stopping: {{metric: {}, patience: {}}}  # keeps the weights of the best epoch
)",
      dataset_text(draft), split_text(draft), recipe.layers, task_text(draft), recipe.epochs,
      recipe.batch_size, stops_on_accuracy(draft) ? "accuracy" : "loss",
      std::max<Index>(recipe.epochs * 3 / 10, 3));
}

}  // namespace netkiln
