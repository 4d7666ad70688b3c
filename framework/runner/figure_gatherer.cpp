#include "runner/figure_gatherer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive/records.hpp"
#include "train/row_sample.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_worst_rows = 12;
constexpr Index typical_rows = 12;
constexpr Index most_points = 400;
constexpr Index most_columns = 8;

std::string kind_of(const Head& head) {
  if (head.meaning == Head::Meaning::classes) {
    return head.positions() == 1 ? "classes" : "positions";
  }
  const bool is_plain = head.meaning == Head::Meaning::numbers && head.target.input.empty() &&
                        head.target.shape.rank() == 1 && head.target_width() <= most_columns;
  return is_plain ? "numbers" : "arrays";
}

std::string column_name(const TargetEncoding& target, Index column) {
  const std::vector<std::string>& names = target.columns;
  if (std::ssize(names) == target.targets.width && !names[column].empty()) {
    return names[column];
  }
  const std::string name = names.empty() || names[0].empty() ? "target" : names[0];
  return target.targets.width == 1 ? name : fmt::format("{} {}", name, column + 1);
}

double scale_of(const TargetEncoding& target, Index column) {
  return target.scale.empty() ? 1 : target.scale[target.scale.size() > 1 ? column : 0];
}

/// The root of the mean squared error, with each target in its own units or as it is trained.
double root_mean_square(const TargetEncoding& target, const Predictions& own, bool as_trained) {
  double squares = 0;
  double count = 0;
  own.visit([&](auto outputs, auto targets) {
    for (Index position = 0; position < targets.rows; ++position) {
      for (Index i = 0;
           i < std::min(outputs.width, targets.width) && !std::isnan(targets(position, 0)); ++i) {
        const double error = (static_cast<double>(outputs(position, i)) - targets(position, i)) /
                             (as_trained ? scale_of(target, i) : 1);
        squares += error * error;
        ++count;
      }
    }
  });
  return std::sqrt(squares / count);
}

}  // namespace

FigureGatherer::FigureGatherer(const Network& network, Index head, const Split& split)
    : head_(network.heads[head]),
      number_(head),
      split_(split),
      figures_{head_.name(), kind_of(head_)} {
  if (figures_.kind == "numbers") {
    for (Index column = 0; column < std::min(head_.needed, head_.target_width()); ++column) {
      figures_.values.push_back({column_name(head_.target, column)});
    }
  }
  if (figures_.kind != "classes") {
    sample_ = sample_positions(split.rows(), figures_.values.empty() ? typical_rows : most_points);
  }
}

void FigureGatherer::add(const Answers& answers) {
  const Predictions& batch = answers.heads[number_];
  for (Index position = 0; head_.meaning == Head::Meaning::classes && position < batch.rows();
       ++position) {
    if (!std::isnan(batch.targets[position])) {
      ++counts_[{batch.true_class(position), batch.predicted_class(position)}];
    }
  }
  for (Index row = answers.first_row; row < answers.first_row + answers.rows; ++row) {
    const Predictions own =
        batch.slice((row - answers.first_row) * head_.positions(), head_.positions());
    const double bad = badness(own);
    if (!std::isfinite(bad)) {
      continue;
    }
    if (bad > (worst_.size() < most_worst_rows ? 0 : worst_.rbegin()->first)) {
      worst_.emplace(bad, describe(row, own, bad));
      worst_.erase(std::next(worst_.begin(), std::min<Index>(std::ssize(worst_), most_worst_rows)),
                   worst_.end());
    }
    if (!std::ranges::binary_search(sample_, row)) {
      continue;
    }
    if (figures_.values.empty()) {
      figures_.typical.push_back(describe(row, own, bad));
    } else {
      add_values(own);
    }
  }
}

double FigureGatherer::badness(const Predictions& own) const {
  if (head_.meaning != Head::Meaning::classes) {
    return root_mean_square(head_.target, own, true);
  }
  double wrong = 0;
  double count = 0;
  for (Index position = 0; position < own.rows(); ++position) {
    if (!std::isnan(own.targets[position])) {
      wrong += own.true_class(position) != own.predicted_class(position) ? 1 : 0;
      ++count;
    }
  }
  // Of two wrong classes, the one that is further ahead of the true one is worse.
  const bool is_wrong_class = own.rows() == 1 && wrong > 0;
  return wrong / count + (is_wrong_class
                              ? own.outputs[own.predicted_class(0)] - own.outputs[own.true_class(0)]
                              : 0);
}

RowFigure FigureGatherer::describe(Index row, const Predictions& own, double badness) const {
  RowFigure figure{row, split_.file_row(row), badness};
  if (figures_.kind == "classes") {
    std::vector<float> scores(own.outputs.all().begin(), own.outputs.all().end());
    head_.loss->to_probabilities(scores);
    figure.error = scores[own.predicted_class(0)];
    figure.truth = head_.target.targets.classes[own.true_class(0)];
    figure.prediction = head_.target.targets.classes[own.predicted_class(0)];
  } else if (head_.meaning != Head::Meaning::classes) {
    figure.error = root_mean_square(head_.target, own, false);
  }
  own.visit([&](auto outputs, auto targets) {
    for (Index column = 0; column < std::ssize(figures_.values); ++column) {
      figure.truth += fmt::format("{}{}", column > 0 ? ", " : "", rounded(targets[column], column));
      figure.prediction +=
          fmt::format("{}{}", column > 0 ? ", " : "", rounded(outputs[column], column));
    }
  });
  figure.error = std::isfinite(figure.error) ? stored_figure(figure.error) : 0;
  return figure;
}

void FigureGatherer::add_values(const Predictions& own) {
  own.visit([&](auto outputs, auto targets) {
    for (Index column = 0; column < std::ssize(figures_.values); ++column) {
      figures_.values[column].truth.push_back(rounded(targets[column], column));
      figures_.values[column].prediction.push_back(rounded(outputs[column], column));
    }
  });
}

double FigureGatherer::rounded(double value, Index column) const {
  constexpr int digits = 4;
  const double unit = head_.target.scale.empty() ? std::abs(value) : scale_of(head_.target, column);
  const int decimals =
      unit > 0 ? std::max(digits - static_cast<int>(std::floor(std::log10(unit))), 0) : 0;
  return Value::of_text(fmt::format("{:.{}f}", value, decimals)).number() + 0.0;
}

HeadFigures FigureGatherer::take() && {
  describe_confusions(head_.target.targets.classes, counts_, figures_);
  for (auto& entry : worst_) {
    figures_.worst.push_back(std::move(entry.second));
  }
  return std::move(figures_);
}

FigureGatherers::FigureGatherers(const Network& network, const PreparedData& data) : data_(data) {
  for (Index head = 0; head < std::ssize(network.heads); ++head) {
    if (network.heads[head].meaning != Head::Meaning::values) {
      heads_.emplace_back(network, head, *data.splits.back().second);
    }
  }
}

void FigureGatherers::add(const Answers& answers) {
  for (FigureGatherer& head : heads_) {
    head.add(answers);
  }
}

void FigureGatherers::finish(Figures& figures) {
  figures.split = data_.splits.back().first;
  figures.rows = data_.splits.back().second->rows();
  for (FigureGatherer& head : heads_) {
    figures.heads.push_back(std::move(head).take());
  }
}

}  // namespace netkiln
