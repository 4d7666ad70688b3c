#include <fmt/core.h>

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

std::string task_text(const Draft& draft) {
  constexpr std::array lines{"loss: softmax_cross_entropy\nmetrics: [accuracy, f1]",
                             "loss: mse\nmetrics: [rmse, mae, r2]", "loss: sigmoid_cross_entropy"};
  return fmt::format("# Chosen because {}.\n{}\n", draft.task_reason,
                     lines.at(static_cast<std::size_t>(draft.task)));
}

struct Recipe {
  std::string layers;
  Index batch_size;
  Index epochs;
  double learning_rate;
  double weight_decay;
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
      batch_size, epochs_for(10'000, draft.rows, batch_size, 10, 100), 0.002, 0.05};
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
  return {layers, batch_size, epochs_for(5000, draft.rows, batch_size, 5, 40), 0.002, 0.05};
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
optimizer: {{type: adamw, learning_rate: {}, weight_decay: {}}}
schedule: cosine
training:
  epochs: {}
  batch_size: {}
  early_stopping: {{metric: loss, patience: {}}}  # keeps the weights of the best epoch
)",
      dataset_text(draft), split_text(draft), recipe.layers, task_text(draft), recipe.learning_rate,
      recipe.weight_decay, recipe.epochs, recipe.batch_size,
      std::max<Index>(recipe.epochs * 3 / 10, 3));
}

}  // namespace netkiln
