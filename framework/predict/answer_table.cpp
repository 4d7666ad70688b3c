#include "predict/answer_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "train/batch_stage.hpp"
#include "train/members.hpp"
#include "train/quantiles.hpp"

namespace netkiln {
namespace {

/// The stem alone for one value, and otherwise with each value's name or number.
std::vector<std::string> numbered(const std::string& stem, Index count,
                                  const std::vector<std::string>& names = {}) {
  std::vector<std::string> headings;
  for (Index i = 0; i < count; ++i) {
    headings.push_back(
        count == 1 ? stem
                   : fmt::format("{}_{}", stem,
                                 std::ssize(names) == count ? names[i] : std::to_string(i + 1)));
  }
  return headings;
}

AnswerPart part_of_layer(const Model& model, Index output) {
  const Shape& shape = model.output(output).shape;
  return {.shape = shape,
          .headings = numbered(model.output_name(output), shape.size()),
          .output = output};
}

AnswerPart part_of_head(const Network& network, Index number) {
  const Head& head = network.heads[number];
  const TargetEncoding& target = head.target;
  const std::string stem = headed_name(head.name(), "prediction");
  AnswerPart part{.shape = target.shape, .output = number};
  if (head.meaning != Head::Meaning::classes) {
    const Shape given = averaged_shape(head, network.model.output(number).shape);
    const bool is_like_target = given.size() == target.shape.size() && target.shape.rank() > 1;
    part.shape = is_like_target || !target.targets.quantiles.empty() ? target.shape : given;
    for (Index position = 0; position < head.positions(); ++position) {
      for (const double level : target.targets.quantiles) {
        const std::string name = headed_name(head.name(), quantile_name(level)) +
                                 (head.positions() > 1 ? fmt::format("_{}", position + 1) : "");
        std::ranges::move(numbered(name, target.targets.width, target.columns),
                          std::back_inserter(part.quantile_headings));
      }
    }
    part.headings = numbered(stem, part.shape.size(), target.columns);
    for (std::size_t i = 0; i < target.labels.size(); ++i) {
      part.headings[i] = headed_name(head.name(), "p_" + target.labels[i]);
    }
    part.detail = target.is_wide() ? std::ranges::min(target.scale) : 0;
    return part;
  }
  part.label_headings = numbered(stem, head.positions());
  part.labels = &target.targets.classes;
  part.shape.dims.resize(head.positions() == 1 ? 0
                                               : (target.shape.last() == 1 ? target.shape.rank() - 1
                                                                           : target.shape.rank()));
  part.shape.dims.push_back(target.targets.class_count());
  for (std::size_t i = 0; i < part.labels->size() && head.positions() == 1; ++i) {
    part.headings.push_back(headed_name(head.name(), "p_" + target.targets.classes[i]));
  }
  return part;
}

void fill_classes(const Head& head, const Predictions& predictions, const Sequences& sequences,
                  AnswerPart& part) {
  std::vector<float> probabilities;
  for (Index row = 0; row < predictions.rows(); ++row) {
    const Index step = row % head.positions() * sequences.most / head.positions();
    part.classes.push_back(
        step < sequences.length(row / head.positions()) ? predictions.predicted_class(row) : -1);
    probabilities.assign(predictions.outputs.row(row).begin(), predictions.outputs.row(row).end());
    head.to_probabilities(probabilities);
    part.numbers.insert(part.numbers.end(), probabilities.begin(), probabilities.end());
  }
}

/// The mean over the row's positions that have a target, or NaN if none has.
double loss_of_row(const Head& head, ConstTensor outputs, const SplitFeed::BatchTargets& targets,
                   Index row) {
  std::vector<float> gradient(outputs.width);
  const ConstTensor target = targets.values.slice(row, 1);
  const double sum = head.score(
      {outputs.slice(row, 1), target, {gradient.data(), 1, outputs.width}}, targets.has_gaps);
  Index positions = 0;
  for_real_rows({target.data, head.positions(), target.width / head.positions()}, targets.has_gaps,
                [&positions](Index /*first*/, Index count) { positions += count; });
  return positions > 0 ? sum / static_cast<double>(positions) : NAN;
}

}  // namespace

AnswerTable::AnswerTable(const Network& network, Index layer, bool with_losses)
    : network_(network), layer_(layer) {
  const auto is_penalty = [](const Head& head) {
    return head.loss && head.meaning == Head::Meaning::values;
  };
  if (layer >= 0) {
    parts_.push_back(part_of_layer(network.model, layer));
  }
  for (Index number = 0; layer < 0 && number < std::ssize(network.heads); ++number) {
    const Head& head = network.heads[number];
    if (!is_penalty(head) || std::ranges::all_of(network.heads, is_penalty)) {
      parts_.push_back(head.meaning == Head::Meaning::values ? part_of_layer(network.model, number)
                                                             : part_of_head(network, number));
    }
  }
  if (!with_losses) {
    require_field_defaults(network, outputs());
  } else {
    AnswerPart losses{.headings = {"loss"}};
    for (const Head& head : network.heads) {
      losses.headings.insert(losses.headings.end(), head.name().empty() ? 0 : 1,
                             headed_name(head.name(), "loss"));
    }
    losses.shape = {std::ssize(losses.headings)};
    parts_.push_back(losses);
  }
}

std::vector<Index> AnswerTable::outputs() const {
  std::vector<Index> numbers(parts_.size());
  std::ranges::transform(parts_, numbers.begin(), &AnswerPart::output);
  return numbers;
}

void AnswerTable::fill(const Answers& answers) {
  for (AnswerPart& part : parts_) {
    part.classes.clear();
    part.numbers.clear();
    const auto take = [&part](auto outputs, auto /*targets*/) {
      part.numbers.assign(outputs.all().begin(), outputs.all().end());
    };
    if (part.output < 0) {
      fill_losses(answers);
    } else if (part.output == layer_) {
      take(answers.plan.output(layer_), 0);
    } else if (part.labels != nullptr) {
      fill_classes(network_.heads[part.output], answers.heads[part.output],
                   answers.plan.output_sequences(part.output), part);
    } else {
      const Predictions& own = answers.heads[part.output];
      own.visit(take);
      part.quantiles.assign(
          own.quantiles.data,
          own.quantiles.data + (own.quantiles.empty() ? 0 : own.quantiles.size()));
      const Rows<const RowScale> scales = answers.feed.targets(part.output).scales;
      part.scales.assign(scales.data, scales.data + scales.size());
    }
  }
}

void AnswerTable::fill_losses(const Answers& answers) {
  std::vector<double>& numbers = parts_.back().numbers;
  for (Index row = 0; row < answers.rows; ++row) {
    const std::size_t total = numbers.size();
    numbers.push_back(NAN);
    for (Index number = 0; number < std::ssize(network_.heads); ++number) {
      const Head& head = network_.heads[number];
      const double loss =
          loss_of_row(head, answers.plan.output(number), answers.feed.targets(number), row);
      if (!std::isnan(loss)) {
        numbers[total] = (std::isnan(numbers[total]) ? 0 : numbers[total]) + head.weight * loss;
      }
      numbers.insert(numbers.end(), head.name().empty() ? 0 : 1, loss);
    }
  }
}

}  // namespace netkiln
