#include "diagnosis/symptoms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/messages.hpp"
#include "support/text.hpp"
#include "train/row_sample.hpp"

namespace netkiln {
namespace {

constexpr double large_input = 10;
constexpr double small_input = 1e-3;
constexpr double large_target = 50;
constexpr double large_output = 30;
/// The usual initializers keep the size of the values within a factor of 2 or so.
constexpr double large_gain = 3;

bool holds_indices(const Node& node) { return node.vocabulary > 0; }

int first_reader(const Model& model, int node) {
  for (int next = node + 1; next < std::ssize(model.nodes()); ++next) {
    if (std::ranges::count(model.nodes()[next].inputs, node) > 0) {
      return model.nodes()[next].setup.is_view ? first_reader(model, next) : next;
    }
  }
  return node;
}

bool normalizes(const Node& node) { return node.layer && node.choice.type().ends_with("_norm"); }

/// As the loss sees them.
double target_size(const Setup& setup, Index head) {
  constexpr Index rows_looked_at = 64;
  const std::vector<Index> rows = sample_positions(setup.data.train().rows(), rows_looked_at);
  std::vector<float> values(rows.size() * setup.network.heads[head].target_width());
  setup.data.train().gather_target(
      head, rows, {values.data(), std::ssize(rows), setup.network.heads[head].target_width()});
  std::erase_if(values, [](float value) { return std::isnan(value); });
  Magnitude all;
  all.add({values.data(), 1, std::ssize(values)});
  return all.size();
}

std::string scaling_remedy(const Setup& setup, double size) {
  const Value& dataset = setup.experiment.dataset.value();
  if (dataset.find("scale") == nullptr || setup.network.encoding.forecast) {
    return "bring them to about 1, or begin the model with batch_norm";
  }
  return fmt::format(
      "bring them to about 1: multiply dataset.scale by {:.1g}{}", 1 / size,
      dataset.find("standardize") != nullptr && setup.network.model.nodes()[0].shape.rank() == 1
          ? ", or set dataset.standardize: true"
          : "");
}

}  // namespace

std::string written_name(const Model& model, int node) {
  const Node& own = model.nodes()[node];
  const std::string& before = model.nodes()[own.inputs.empty() ? node : own.inputs[0]].name;
  return own.layer && own.name == before + '.' + own.choice.type() ? before : own.name;
}

Diagnosis blame_layer(const Model& model, int node, const std::string& what, std::string remedy) {
  const std::string name = written_name(model, node);
  return {name, fmt::format("layer {} {}", in_quotes(name), what), std::move(remedy)};
}

std::string roughly(double number) {
  const bool is_whole = std::abs(number) >= 100 && std::abs(number) < 1e7;
  const std::string text = fmt::format("{:.2g}", number);
  return is_whole ? with_commas(std::lround(Value::of_text(text).number())) : text;
}

double input_size(const Model& model, const std::vector<NodeView>& views, int node) {
  double largest = 0;
  for (const int input : model.nodes()[node].inputs) {
    largest =
        std::max(largest, holds_indices(model.nodes()[input]) ? 1 : views[input].values.size());
  }
  return largest;
}

std::optional<Diagnosis> find_unscaled_data(const Replay& replay, const std::vector<bool>& nodes) {
  const Setup& setup = replay.setup();
  const Model& model = setup.network.model;
  for (int input = 0; input < model.input_count(); ++input) {
    const double size = replay.first().nodes[input].values.size();
    const int reader = first_reader(model, input);
    if (nodes[input] && !holds_indices(model.nodes()[input]) &&
        !normalizes(model.nodes()[reader]) &&
        (size > large_input || (size > 0 && size < small_input))) {
      return blame_layer(model, reader,
                         fmt::format("gets inputs of about {}, far too {} for it", roughly(size),
                                     size > 1 ? "large" : "small"),
                         scaling_remedy(setup, size));
    }
  }
  for (Index head = 0; head < std::ssize(setup.network.heads); ++head) {
    if (setup.network.heads[head].meaning != Head::Meaning::numbers ||
        !nodes[model.outputs()[head]]) {
      continue;
    }
    if (const double size = target_size(setup, head); size > large_target) {
      return blame_layer(
          model, model.outputs()[head],
          fmt::format("must give targets of about {}, far too large for it", roughly(size)),
          setup.experiment.dataset.value().find("standardize") != nullptr
              ? "set dataset.standardize: true, or divide the targets so that they are about 1"
              : "divide the targets so that they are about 1");
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> find_large_start(const Replay& replay, const std::vector<bool>& nodes) {
  const Model& model = replay.setup().network.model;
  const std::vector<NodeView>& views = replay.first().nodes;
  std::optional<int> amplifier;
  for (int node = model.input_count(); node < std::ssize(views); ++node) {
    const double size = views[node].values.size();
    if (!nodes[node] || !views[node].values.is_finite()) {
      continue;
    }
    if (!amplifier && model.nodes()[node].parameter_count() > 0 &&
        size > large_gain * std::max(1.0, input_size(model, views, node))) {
      amplifier = node;
    }
    if (size > large_output && (amplifier || input_size(model, views, node) <= large_output)) {
      const int first = amplifier.value_or(node);
      return blame_layer(
          model, first,
          fmt::format("turns values of about {} into {} before any training{}",
                      roughly(input_size(model, views, first)), roughly(views[first].values.size()),
                      first == node
                          ? ""
                          : fmt::format(", and by {} they are {}",
                                        in_quotes(written_name(model, node)), roughly(size))),
          amplifier ? "its initial weights are too large: leave out weight_init and bias_init, or "
                      "choose kaiming_normal"
                    : "add batch_norm or layer_norm before it, or use fewer layers");
    }
  }
  return std::nullopt;
}

int most_grown(const Model& model, const std::vector<NodeView>& views) {
  return std::ranges::max(learning_layers(model), {},
                          [&views](int layer) { return views[layer].growth; });
}

std::string lower_rate_remedy(const Replay& replay, int node) {
  return fmt::format("lower {} (now {:g}); 'netkiln lr-find' suggests one", replay.rate_key(node),
                     replay.optimizer_of(node).learning_rate);
}

}  // namespace netkiln
