#include "runner/row_gatherer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "archive/records.hpp"
#include "train/row_sample.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_worst_rows = 12;
constexpr Index typical_rows = 12;
constexpr Index most_points = 400;

std::string kind_of(const Head& head) {
  if (head.meaning == Head::Meaning::classes) {
    return head.positions() == 1 ? "classes" : "positions";
  }
  const bool is_plain = head.meaning == Head::Meaning::numbers && head.target.input.empty() &&
                        head.target.shape.rank() == 1 && head.target_width() <= most_target_columns;
  return is_plain ? "numbers" : "arrays";
}

/// Of the positions of a row that have a class.
struct Mistakes {
  double wrong = 0;
  double count = 0;

  explicit Mistakes(const Predictions& own) {
    for (Index position = 0; position < own.rows(); ++position) {
      if (!std::isnan(own.targets[position])) {
        wrong += own.true_class(position) != own.predicted_class(position) ? 1 : 0;
        ++count;
      }
    }
  }
};

/// The root of the mean squared error, with each target in its own units or as it is trained.
double root_mean_square(const TargetEncoding& target, const Predictions& own, bool as_trained) {
  double squares = 0;
  double count = 0;
  own.visit([&](auto outputs, auto targets) {
    for (Index position = 0; position < targets.rows; ++position) {
      for (Index i = 0;
           i < std::min(outputs.width, targets.width) && !std::isnan(targets(position, 0)); ++i) {
        const double error = (static_cast<double>(outputs(position, i)) - targets(position, i)) /
                             (as_trained ? target_scale(target, i) : 1);
        squares += error * error;
        ++count;
      }
    }
  });
  return std::sqrt(squares / count);
}

}  // namespace

RowGatherer::RowGatherer(const Network& network, Index head, const Split& split)
    : head_(network.heads[head]),
      number_(head),
      split_(split),
      figures_{head_.name(), kind_of(head_)} {
  if (figures_.kind == "numbers") {
    for (Index column = 0; column < std::min(head_.needed, head_.target_width()); ++column) {
      figures_.values.push_back({target_column_name(head_.target, column)});
    }
  }
  if (figures_.kind != "classes") {
    sample_ = sample_positions(split.rows(), figures_.values.empty() ? typical_rows : most_points);
  }
}

void RowGatherer::add(const Answers& answers) {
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
      worst_.emplace(bad, describe(row, own));
      worst_.erase(std::next(worst_.begin(), std::min<Index>(std::ssize(worst_), most_worst_rows)),
                   worst_.end());
    }
    if (!std::ranges::binary_search(sample_, row)) {
      continue;
    }
    if (figures_.values.empty()) {
      figures_.typical.push_back(describe(row, own));
    } else {
      add_values(own);
    }
  }
}

std::vector<float> RowGatherer::probabilities(const Predictions& own) const {
  std::vector<float> scores(own.outputs.all().begin(), own.outputs.all().end());
  head_.to_probabilities(scores);
  return scores;
}

double RowGatherer::badness(const Predictions& own) const {
  if (head_.meaning != Head::Meaning::classes) {
    return root_mean_square(head_.target, own, true);
  }
  const Mistakes mistakes(own);
  if (own.rows() == 1 && mistakes.wrong > 0) {
    // The odds of its answer, which still differ where the probability rounds to 1.
    std::vector<float> shares = probabilities(own);
    const double share = std::exchange(shares[own.predicted_class(0)], 0.0F);
    return share / std::accumulate(shares.begin(), shares.end(), 1e-100);
  }
  return mistakes.count > 0 ? mistakes.wrong : NAN;
}

RowFigure RowGatherer::describe(Index row, const Predictions& own) const {
  RowFigure figure{row, split_.file_row(row)};
  if (figures_.kind == "classes") {
    figure.error = probabilities(own)[own.predicted_class(0)];
    figure.truth = head_.target.targets.classes[own.true_class(0)];
    figure.prediction = head_.target.targets.classes[own.predicted_class(0)];
  } else if (figures_.kind == "positions") {
    const Mistakes mistakes(own);
    figure.error = mistakes.wrong / mistakes.count;
  } else {
    figure.error = root_mean_square(head_.target, own, false);
  }
  own.visit([&](auto outputs, auto targets) {
    for (Index column = 0; column < std::ssize(figures_.values); ++column) {
      figure.truth += fmt::format("{}{}", column > 0 ? ", " : "",
                                  rounded_target(head_.target, targets[column], column));
      figure.prediction += fmt::format("{}{}", column > 0 ? ", " : "",
                                       rounded_target(head_.target, outputs[column], column));
    }
  });
  figure.error = std::isfinite(figure.error) ? stored_figure(figure.error) : 0;
  return figure;
}

void RowGatherer::add_values(const Predictions& own) {
  own.visit([&](auto outputs, auto targets) {
    for (Index column = 0; column < std::ssize(figures_.values); ++column) {
      figures_.values[column].truth.push_back(
          rounded_target(head_.target, targets[column], column));
      figures_.values[column].prediction.push_back(
          rounded_target(head_.target, outputs[column], column));
    }
  });
}

HeadFigures RowGatherer::take() {
  describe_confusions(head_.target.targets.classes, counts_, figures_);
  for (auto& entry : worst_) {
    figures_.worst.push_back(std::move(entry.second));
  }
  return std::move(figures_);
}

}  // namespace netkiln
