#include "data/target_fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/encoders/kinds.hpp"
#include "data/labels.hpp"
#include "data/shifted_target.hpp"
#include "data/statistics.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A new class is possible, but not a new spelling of a class, nor a set of only new ones.
void require_same_spelling(const Column& column, const Column& train, const std::string& source) {
  const std::vector<Index> numbers = match_classes(column.texts, train.texts);
  if (!numbers.empty() &&
      (std::ranges::max(numbers) < 0 || !respelled_labels(column.texts, train.texts).empty())) {
    throw unknown_labels(column.texts, train.texts, source);
  }
}

/// `weights` may be null.
std::vector<double> count_classes(const Column& column, std::span<const Index> rows,
                                  const Targets& targets, const Column* weights) {
  const std::vector<Index> numbers = match_classes(column.texts, targets.classes);
  std::vector<double> counts(targets.classes.size());
  for (const Index row : rows) {
    const double weight = weights != nullptr ? weights->cells.at(row) : 1;
    for (Index i = 0, width = column.shape.size(); i < width; ++i) {
      if (const double text = column.at(row, i); !std::isnan(text)) {
        counts.at(numbers[static_cast<Index>(text)]) += weight;
      }
    }
  }
  return counts;
}

Index choose_positive(const Experiment& experiment, std::size_t head, const Column& column,
                      std::span<const Index> rows, const Targets& targets) {
  const auto& [name, section] = experiment.heads[head];
  if (!section.positive.empty()) {
    const Index chosen = match_classes({section.positive}, targets.classes)[0];
    if (chosen < 0 || targets.class_count() != 2) {
      throw InputError(chosen < 0 ? "there is no class " + in_quotes(section.positive)
                                  : fmt::format("'positive' is for two classes, but there are {}",
                                                targets.class_count()),
                       chosen < 0 ? "the classes are " + some_of(targets.classes)
                                  : "to measure one of them, give the metric its own 'positive'",
                       experiment.head_place(name, "positive"));
    }
    return chosen;
  }
  if (targets.class_count() != 2) {
    return 1;
  }
  const std::vector<double> counts = count_classes(column, rows, targets, nullptr);
  return true_class(targets.classes).value_or(counts[0] < counts[1] ? 0 : 1);
}

void standardize(const Column& column, std::span<const Index> rows, TargetEncoding& target) {
  for (Index i = 0; i < column.shape.size(); ++i) {
    const RunningMoments moments = moments_of(column.cells, rows, i);
    target.offset.push_back(moments.mean());
    target.scale.push_back(moments.divisor());
  }
}

/// Rounded to 32 bits as they are, the values would hardly differ.
bool is_far_from_zero(const Column& column, std::span<const Index> rows) {
  constexpr Index most_looked_at = 64;
  TargetEncoding trial;
  for (Index i = 0; i < std::min(column.shape.size(), most_looked_at); ++i) {
    if (const RunningMoments moments = moments_of(column.cells, rows, i); moments.deviation() > 0) {
      trial.offset.push_back(moments.mean());
      trial.scale.push_back(moments.deviation());
    }
  }
  return trial.is_wide();
}

/// Pictures that are in the units of an input, as those to be rebuilt or denoised are.
float scale_of_like_input(const Column& column, const RawRows& train, std::span<const Index> rows) {
  for (const Column* input : train.with(Column::Role::input)) {
    if (input->kind == Column::Kind::array && input->scale != 1 && column.shape.size() > 1 &&
        (input->shape.size() == column.shape.size() ||
         (input->shape.rank() > 1 && column.shape.rank() > 1))) {
      const float ratio = largest_value(column, rows) / largest_value(*input, rows);
      return ratio > 0.5F && ratio < 2 ? input->scale : 1;
    }
  }
  return 1;
}

void require_probabilities(const RowSets& sets, std::size_t head, const TargetEncoding& target) {
  const double highest = target.scale.empty() ? 1 : target.scale[0] * (1 + 1e-5);
  for (const RowSet& set : sets) {
    const Index width = set.raw.count > 0 ? set.targets[head].shape.size() : 0;
    for (Index at = 0; at < set.raw.count * width; ++at) {
      if (const double value = set.targets[head].cells.at(at / width, at % width);
          value < 0 || value > highest) {
        throw file_error(set.raw.source, 0,
                         fmt::format("the loss needs targets from 0 to 1, but one is {}", value),
                         "use 0 and 1, or a loss such as mse");
      }
    }
  }
}

void take_scale(float input_scale, TargetEncoding& target) {
  if (input_scale != 1) {
    target.offset = {0};
    target.scale = {1 / static_cast<double>(input_scale)};
  }
}

}  // namespace

void settle_target(std::size_t head, const RowSets& sets, TargetEncoding& target) {
  if (target.columns.empty()) {
    return;
  }
  const Column& train = sets[0].targets[head];
  target.shape = train.shape;
  if (target.targets.kind == TargetKind::numbers) {
    target.targets.width = train.shape.size();
    return;
  }
  std::vector<std::string> labels = train.texts;
  for (const RowSet& set : std::span(sets).subspan(1)) {
    if (set.raw.count > 0) {
      const Column& column = set.targets[head];
      require_same_spelling(column, train, set.raw.source);
      const std::vector<Index> known = match_classes(column.texts, train.texts);
      for (std::size_t i = 0; i < known.size(); ++i) {
        labels.insert(labels.end(), known[i] < 0 ? 1 : 0, column.texts[i]);
      }
    }
  }
  target.targets.classes = list_classes(labels, sets[0].raw.source);
}

void fit_target(const Experiment& experiment, std::size_t head, const RowSets& sets,
                std::span<const Index> rows, Encoding& encoding) {
  TargetEncoding& target = encoding.targets[head];
  if (!target.input.empty()) {
    const InputEncoding& input = encoding.inputs[encoding.find_input(target.input)];
    target.shape = input.shape();
    target.targets.width = target.shape.size() / (input.is_uneven() ? target.shape[0] : 1);
    take_scale(input.columns[0]->adjustment().scale, target);
  }
  if (target.columns.empty()) {
    return;
  }
  const Column& column = sets[0].targets[head];
  target.shifts = input_shifted_in(column, sets[0].raw, rows);
  if (target.targets.kind == TargetKind::classes) {
    target.targets.positive = choose_positive(experiment, head, column, rows, target.targets);
    target.targets.class_rows =
        count_classes(column, rows, target.targets, sets[0].raw.find(Column::Role::weight));
    return;
  }
  if (experiment.preprocess.picture_targets == "like_inputs") {
    take_scale(scale_of_like_input(column, sets[0].raw, rows), target);
  }
  const bool is_table = std::ranges::any_of(encoding.inputs, std::not_fn(&InputEncoding::is_array));
  if (!experiment.heads[head].second.loss.make()->applies().empty()) {
    require_probabilities(sets, head, target);
  } else if (target.scale.empty() && (is_table || experiment.preprocess.standardize_targets ||
                                      is_far_from_zero(column, rows))) {
    standardize(column, rows, target);
  }
}

std::string describe_target(const TargetEncoding& target) {
  const Targets& targets = target.targets;
  std::string text = target.head.empty() ? "" : "head " + in_quotes(target.head) + ", ";
  if (!target.field.empty()) {
    return text + "target: the field " + in_quotes(target.field);
  }
  if (target.is_penalty()) {
    return text + "no target: a penalty";
  }
  if (!target.input.empty()) {
    return fmt::format("{}target: the input {}, {}", text, in_quotes(target.input),
                       target.shape.text());
  }
  text += target.columns[0].empty() ? "target: " : "target " + some_of(target.columns) + ": ";
  if (!target.labels.empty()) {
    return fmt::format("{}any of {}, {}; an empty cell has none", text,
                       counted(targets.width, "label"), some_of(target.labels, 10));
  }
  if (targets.kind == TargetKind::numbers) {
    const bool is_centred = std::ranges::count(target.offset, 0) < std::ssize(target.offset) ||
                            target.offset.size() > 1 || targets.width == 1;
    return text + counted(targets.width, "number") +
           (target.scale.empty()
                ? ""
                : fmt::format(", {} for training only", is_centred ? "standardized" : "scaled"));
  }
  text += counted(targets.class_count(), "class", "classes") + ", " + some_of(targets.classes, 10);
  text += target.shape.size() == 1
              ? ""
              : ", for each " + (target.shape.rank() == 1 ? "step" : "of " + target.shape.text());
  return text + (targets.class_count() == 2
                     ? "; the positive one is " + in_quotes(targets.classes[targets.positive])
                     : "");
}

}  // namespace netkiln
