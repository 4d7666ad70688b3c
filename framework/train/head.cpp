#include "train/head.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <netkiln/expansion.hpp>

#include "train/formula_loss.hpp"
#include "train/members.hpp"

namespace netkiln {
namespace {

/// Calls `setup`, and shows its mistakes at the component.
template <class Function>
auto set_up_at(const AnyChoice& choice, const std::string& kind, Function setup) {
  try {
    return setup();
  } catch (const InputError& error) {
    throw choice.locate(error, fmt::format("{} '{}': ", kind, choice.type()));
  }
}

std::unique_ptr<Metric> make_metric(const Choice<Metric>& choice, const Head& head) {
  const auto word = [](TargetKind kind) {
    return kind == TargetKind::classes ? "classes" : "numbers";
  };
  const Targets& targets = head.target.targets;
  std::unique_ptr<Metric> metric = choice.make();
  if (head.meaning == Head::Meaning::values) {
    throw InputError(fmt::format("the metric '{}' needs a target, but the loss '{}' is a penalty",
                                 choice.type(), head.choice.type()),
                     "remove the metric", choice.place());
  }
  // Some metrics of classes also measure a row's several labels, and say so once they know of them.
  if (metric->needs() == TargetKind::classes && head.meaning == Head::Meaning::tags &&
      head.target.input.empty() && head.target.shape.rank() == 1) {
    Targets labels = targets;
    labels.classes = head.target.labels.empty() ? head.target.columns : head.target.labels;
    labels.classes.resize(targets.width);
    set_up_at(choice, "metric", [&] { metric->setup(labels); });
    if (metric->needs() == targets.kind) {
      return metric;
    }
  }
  if (metric->needs() != targets.kind) {
    throw InputError(
        fmt::format("the metric '{}' needs {}, but the loss '{}' reads the targets as {}",
                    choice.type(), word(metric->needs()), head.choice.type(), word(targets.kind)),
        "choose another metric or another loss", choice.place());
  }
  if (targets.kind == TargetKind::numbers && head.needed != targets.width &&
      targets.quantiles.empty() && dynamic_cast<const FormulaLoss*>(head.loss.get()) != nullptr) {
    throw InputError(fmt::format("the metric '{}' needs one output for each of {} targets, but the "
                                 "loss has {}",
                                 choice.type(), targets.width, head.needed),
                     "remove the metric", choice.place());
  }
  set_up_at(choice, "metric", [&] { metric->setup(targets); });
  return metric;
}

std::vector<double> weights_of_classes(const Loss& loss, Index classes) {
  std::vector<double> weights(classes);
  for (Index label = 0; label < classes; ++label) {
    const auto target = static_cast<float>(label);
    weights[label] = loss.weight({&target, 1, 1});
  }
  return std::ranges::count(weights, weights[0]) == classes ? std::vector<double>() : weights;
}

void to_own_units(const TargetEncoding& target, ConstTensor values, std::vector<double>& exact,
                  std::vector<float>& rounded) {
  const Index size = values.empty() ? 0 : values.size();
  const Index scales = std::ssize(target.scale);
  exact.resize(size);
  rounded.resize(size);
  for (Index first = 0; first < size; first += values.width) {
    // A loss may want more outputs than there are targets, and the scales then repeat.
    for (Index i = 0, at = 0; i < values.width; ++i, at = at + 1 < scales ? at + 1 : 0) {
      exact[first + i] = values[first + i] * target.scale[at] + target.offset[at];
      rounded[first + i] = static_cast<float>(exact[first + i]);
    }
  }
}

template <class T>
Rows<const T> shaped_like(ConstTensor like, const std::vector<T>& values) {
  return {like.empty() ? nullptr : values.data(), like.rows, like.width};
}

}  // namespace

Head::Head(const HeadSection& section, TargetEncoding encoding)
    : target(std::move(encoding)),
      choice(section.loss),
      loss(choice.make()),
      weight(section.weight),
      asked(section) {
  if (!target.is_penalty() || !target.field.empty()) {
    target.targets.quantiles = loss->quantile_levels();
    needed = set_up_at(choice, "loss", [&] { return loss->setup(target.targets); });
    meaning = target.targets.kind == TargetKind::classes
                  ? Meaning::classes
                  : (loss->applies().empty() ? Meaning::numbers : Meaning::tags);
  }
  if (meaning == Meaning::classes) {
    class_weights = weights_of_classes(*loss, target.targets.class_count());
  }
  for (const Choice<Metric>& metric : section.metrics) {
    metrics.push_back(
        {headed_name(name(), figure_name(metric.value())), make_metric(metric, *this)});
  }
}

void Head::set_up_penalty(Index width) const {
  set_up_at(choice, "loss", [&] { return loss->setup({.width = width}); });
}

double Head::total_weight(ConstTensor targets, bool has_gaps) const {
  const ConstTensor all = by_position(targets);
  double total = 0;
  for_real_rows(all, has_gaps,
                [&](Index first, Index count) { total += loss->weight(all.slice(first, count)); });
  return total;
}

double Head::score(const LossPass& rows, bool has_gaps) const {
  if (dynamic_cast<const FormulaLoss*>(loss.get()) == nullptr) {
    return score_computed(rows, has_gaps);
  }
  const std::vector<float> losses = losses_of_outputs(*this, rows.outputs, rows.targets);
  std::vector<float> unused(losses.size());
  return score_computed({{losses.data(), rows.outputs.rows, positions()},
                         rows.targets,
                         {unused.data(), rows.outputs.rows, positions()}},
                        has_gaps);
}

double Head::score_computed(const LossPass& rows, bool has_gaps) const {
  if (has_members(*this, rows.outputs)) {
    return score_members(*this, rows, has_gaps);
  }
  const LossPass all{by_position(rows.outputs), by_position(rows.targets),
                     by_position(rows.gradient), rows.scale};
  if (has_gaps) {
    std::ranges::fill(all.gradient.all(), 0.0F);
  }
  double sum = 0;
  for_real_rows(all.targets, has_gaps, [&](Index first, Index count) {
    sum += loss->evaluate({all.outputs.slice(first, count), all.targets.slice(first, count),
                           all.gradient.slice(first, count), all.scale});
  });
  return sum;
}

Predictions Head::decode(ConstTensor outputs, ConstTensor targets, Decoded& room) const {
  if (has_members(*this, outputs)) {
    outputs = average_members(*this, outputs, room.average);
  }
  Predictions plain{by_position(outputs), by_position(targets)};
  if (meaning == Meaning::classes && needed == 1) {
    room.outputs.resize(2 * plain.rows());
    for (Index row = 0; row < plain.rows(); ++row) {
      room.outputs[2 * row + 1] = outputs[row];
    }
    plain.outputs = {room.outputs.data(), plain.rows(), 2};
  }
  if (meaning == Meaning::tags) {
    room.outputs.resize(outputs.size());
    for (Index i = 0; i < outputs.size(); ++i) {
      std::array scores{0.0F, outputs[i]};
      loss->to_probabilities(scores);
      room.outputs[i] = scores[1];
    }
    plain.outputs.data = room.outputs.data();
  }
  if (target.scale.empty()) {
    return plain;
  }
  to_own_units(target, plain.outputs, room.exact_outputs, room.outputs);
  to_own_units(target, plain.targets, room.exact_targets, room.targets);
  return {shaped_like(plain.outputs, room.outputs), shaped_like(plain.targets, room.targets),
          shaped_like(plain.outputs, room.exact_outputs),
          shaped_like(plain.targets, room.exact_targets)};
}

}  // namespace netkiln
