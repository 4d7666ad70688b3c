#include <fmt/format.h>

#include <algorithm>

#include "config/yaml.hpp"
#include "init/draft.hpp"

namespace netkiln {
namespace {

std::string dataset_text(const Draft& draft) {
  std::string text = "dataset:\n";
  for (const Value& option : draft.dataset.options.items) {
    text += fmt::format("  {}: {}", option.key, to_flow_yaml(option));
    for (const auto& [name, comment] : draft.comments) {
      text += name == option.key ? "  # " + comment : "";
    }
    text += '\n';
  }
  return text;
}

std::string split_text(const Draft& draft) {
  if (draft.form == Draft::Form::series) {
    return draft.held_out == 0 ? ""
                               : fmt::format(
                                     "split:\n  cut: own_end  # the sizes are each series' last "
                                     "steps\n  validation: {0}\n  test: {0}\n",
                                     draft.held_out);
  }
  // Past 10,000 rows, a larger held-out set measures little better.
  std::string size = draft.rows > 66'000 ? "10000" : "0.15";
  if (draft.form == Draft::Form::language) {
    size = draft.rows > 2'000'000 ? "100000" : "0.05";
  }
  if (draft.held_out > 0) {
    size = std::to_string(draft.held_out);
  }
  // A table's model gains more from further training rows than from a finer choice of epoch.
  const bool spares_less =
      draft.is_table && !draft.is_quick && draft.rows >= 2000 && size == "0.15";
  std::string validation = spares_less ? "0.1" : size;
  // A pretrained model's recipe chooses no epoch at all.
  if (draft.pretrained && size == "0.15") {
    validation = draft.rows >= 4000 ? "0.05" : "0.1";
  }
  std::string text = draft.has_validation || !draft.holds_out_validation()
                         ? ""
                         : fmt::format("  validation: {}\n", validation);
  text += draft.has_test ? "" : fmt::format("  test: {}\n", size);
  if (!draft.time.is_null()) {
    text += fmt::format("  by: {}\n  method: last  # {}\n", to_flow_yaml(draft.time),
                        draft.time_reason);
  }
  std::string doubts;
  for (const std::string& assumption : draft.assumptions) {
    doubts += "# " + assumption + '\n';
  }
  for (const Diagnostic& warning : draft.warnings) {
    doubts += "# " + warning.message + "; " + warning.hint + '\n';
  }
  return (text.empty() ? "" : "split:\n" + text) + doubts;
}

/// A quantity in its own units could drown the other heads' losses.
std::string preprocess_text(const Draft& draft) {
  const bool has_quantity = std::ranges::any_of(draft.targets, [](const DraftTarget& target) {
    return target.task == Task::numbers && !target.is_picture;
  });
  return has_quantity && draft.targets.size() > 1 && draft.dataset.has("standardize") &&
                 draft.dataset.options.find("standardize") == nullptr
             ? "preprocess: {standardize_targets: true}  # so that the heads' losses are alike\n"
             : "";
}

/// Among many classes accuracy goes on rising long after the loss has turned, so it decides when to
/// stop if there are rows enough to measure it. Smoothing then keeps the probabilities modest.
bool stops_on_accuracy(const Draft& draft) {
  return draft.targets.size() == 1 && draft.targets[0].task == Task::classes &&
         draft.targets[0].values > 2 && draft.rows >= 1000;
}

std::string yaml_text(const std::string& text) { return to_flow_yaml(Value::of_text(text)); }

std::string task_lines(const Draft& draft, const Recipe& recipe, const DraftTarget& target,
                       const std::string& indent) {
  if (draft.form == Draft::Form::series) {
    return fmt::format(
        "# Here {}.\nloss: {{type: quantile, quantiles: [0.1, 0.9]}}\nmetrics: [mase, coverage, "
        "rmse, mae]\n{}",
        target.reason,
        draft.held_out > 0 ? "calibrate: true  # fits the intervals' width to the validation rows\n"
                           : "");
  }
  std::string loss = target.task == Task::numbers ? "mse" : "sigmoid_cross_entropy";
  if (target.task == Task::classes) {
    loss = stops_on_accuracy(draft)
               ? fmt::format("{{type: softmax_cross_entropy, label_smoothing: {}}}",
                             recipe.label_smoothing)
               : "softmax_cross_entropy";
  }
  const char* metrics = target.task == Task::numbers ? "[rmse, mae, r2]" : "[accuracy, f1]";
  metrics = draft.form == Draft::Form::language ? "[perplexity, accuracy]" : metrics;
  if (draft.form == Draft::Form::answers) {
    metrics = draft.pretrained && draft.pretrained->has_long_answers
                  ? "[perplexity]  # exact_match would write out each of these long answers"
                  : "[exact_match, perplexity]";
  }
  metrics = target.has_entities ? "[entity_f1, accuracy]" : metrics;
  return fmt::format("{0}# Here {1}.\n{0}loss: {2}\n", indent, target.reason, loss) +
         (target.label_separator.empty()
              ? ""
              : fmt::format("{}label_separator: {}\n", indent, yaml_text(target.label_separator))) +
         fmt::format("{}metrics: {}\n", indent, metrics);
}

/// A head's name cannot have all that a column's can.
std::string head_name(const Draft& draft, std::size_t number) {
  const auto respelled = [](const DraftTarget& target) {
    std::string name = target.column;
    std::ranges::replace_if(
        name, [](unsigned char c) { return c < ' ' || c == '.' || c == '='; }, '_');
    return name;
  };
  const std::string name = respelled(draft.targets[number]);
  const bool is_fit = name.size() <= 100 && name != "train" && name != "validation" &&
                      name != "test" &&
                      (name == draft.targets[number].column ||
                       std::ranges::count(draft.targets, name, respelled) == 1);
  return is_fit ? name : fmt::format("target_{}", number + 1);
}

/// A convolution gives the values of each pixel.
std::string output_layer(const Draft& draft, const Recipe& recipe, const DraftTarget& target,
                         const std::string& keys) {
  return draft.is_image && target.is_picture
             ? fmt::format("    - {{type: conv2d, {}, filters: auto, kernel: 1}}\n", keys)
             : fmt::format("    - {{type: {}, {}, units: auto{}}}\n", recipe.output_type, keys,
                           recipe.output_options);
}

/// The output layers, and what judges them.
std::string ending_text(const Draft& draft, const Recipe& recipe) {
  if (draft.targets.size() == 1) {
    return (recipe.is_whole ? ""
                            : output_layer(draft, recipe, draft.targets[0],
                                           "name: " + draft.layer_name("output"))) +
           '\n' + task_lines(draft, recipe, draft.targets[0], "");
  }
  std::string layers;
  std::string heads = "\nheads:\n";
  for (std::size_t i = 0; i < draft.targets.size(); ++i) {
    const DraftTarget& target = draft.targets[i];
    const std::string name = head_name(draft, i);
    const std::string output = draft.layer_name(fmt::format("output_{}", i + 1));
    layers += output_layer(draft, recipe, target,
                           fmt::format("name: {}, inputs: [{}]", output, draft.layer_name("body")));
    heads += fmt::format("  {}:\n    output: {}\n", yaml_text(name), output);
    heads += name == target.column ? "" : "    target: " + yaml_text(target.column) + '\n';
    heads += task_lines(draft, recipe, target, "    ");
  }
  return layers + heads;
}

Recipe recipe_for(const Draft& draft) {
  // A table's inputs are known only once an ordinary experiment's data has been prepared.
  if (draft.pretrained && (!draft.is_table || !draft.table_inputs.empty())) {
    return pretrained_recipe(draft, *draft.pretrained);
  }
  switch (draft.form) {
    case Draft::Form::language:
      return language_recipe(draft);
    case Draft::Form::answers:
      return answers_recipe(draft);
    case Draft::Form::tagging:
      return tagging_recipe(draft);
    case Draft::Form::sequences:
      return sequences_recipe(draft);
    case Draft::Form::series:
      return forecast_recipe(draft);
    default:
      return (draft.is_image ? convolution_recipe
                             : (draft.table_inputs.empty() ? dense_recipe : table_recipe))(draft);
  }
}

std::string stopping_text(const Draft& draft, const Recipe& recipe) {
  constexpr Index steps_to_learn = 300;
  const char* metric = stops_on_accuracy(draft) ? "accuracy" : "loss";
  const bool checks_early = draft.rows < 2 * steps_to_learn * recipe.batch_size;
  return fmt::format(
      "  early_stopping: {{metric: {}, patience: {}{}}}  # keeps the weights of the best epoch\n",
      draft.targets[0].has_entities ? "entity_f1" : metric,
      std::max<Index>(recipe.epochs * 3 / 10, 3),
      checks_early ? fmt::format(", warmup: {} steps", steps_to_learn) : "");
}

std::string training_text(const Draft& draft, const Recipe& recipe) {
  const std::string optimizer = fmt::format(
      " {{type: adamw, learning_rate: {}, weight_decay: 0.05}}\n", recipe.learning_rate);
  return fmt::format(R"(optimizer:{}schedule: cosine
training:
  epochs: {}
  batch_size: {}
{}{})",
                     recipe.optimizer.empty() ? optimizer : recipe.optimizer, recipe.epochs,
                     recipe.batch_size, recipe.averages_weights ? "  average_weights: 3\n" : "",
                     recipe.stops_early ? stopping_text(draft, recipe) : "");
}

}  // namespace

std::string experiment_text(const Draft& draft) {
  const Recipe recipe = recipe_for(draft);
  std::string training = recipe.training.empty() ? training_text(draft, recipe) : recipe.training;
  if (draft.takes_int16) {
    training.insert(training.find('\n', training.find("\n  batch_size:") + 1) + 1, int16_line);
  }
  return fmt::format("{}{}\nmodel:\n  layers:\n{}{}\n{}", dataset_text(draft),
                     split_text(draft) + preprocess_text(draft), recipe.layers,
                     ending_text(draft, recipe), training);
}

}  // namespace netkiln
