#include "train/decision_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/messages.hpp"
#include "train/decision.hpp"

namespace netkiln {
namespace {

bool has_one_class(const Head& head) {
  return head.meaning == Head::Meaning::classes && head.positions() == 1;
}

/// Whether a metric of two classes can tell right decisions from wrong ones on the same scores.
bool depends_on_threshold(const Metric& metric) {
  constexpr std::array<float, 8> scores{0, -2, 0, -1, 0, 1, 0, 2};
  constexpr std::array<float, 4> labels{0, 0, 1, 1};
  const Predictions rows{{scores.data(), 4, 2}, {labels.data(), 4, 1}};
  return merit_of(metric, rows, std::array<Index, 4>{0, 0, 1, 1}) !=
         merit_of(metric, rows, std::array<Index, 4>{1, 1, 0, 0});
}

void check_calibration(const Head& head, const Place& place) {
  const auto& given = head.asked.calibration;
  if (!has_one_class(head) && head.target.targets.quantiles.empty()) {
    throw InputError(
        "calibration is for one class a row or for quantiles, but " + what_it_predicts(head),
        "leave it out", place);
  }
  if (given && head.asked.calibrate == true) {
    throw InputError("'calibrate' fits a calibration, but 'calibration' gives one",
                     "remove one of the two", place);
  }
  if (given && std::ssize(given->shifts) != head.target.targets.class_count()) {
    throw InputError(
        fmt::format("the calibration has {}, but {}", counted(std::ssize(given->shifts), "shift"),
                    what_it_predicts(head)),
        "give one for each class", place);
  }
}

void check_threshold(const Head& head, const Place& place) {
  const std::string& text = head.asked.threshold;
  if (!takes_threshold(head)) {
    throw InputError("a threshold is for two classes, but " + what_it_predicts(head),
                     has_one_class(head) ? "to favour rare classes, give the loss 'class_weights'"
                                         : "leave it out",
                     place);
  }
  const std::optional<double> stated = stated_threshold(text);
  const Metric* metric = threshold_metric(head);
  if (stated ? !is_probability(*stated) : metric == nullptr) {
    throw InputError(
        fmt::format("the threshold {} is neither a probability nor one of 'metrics'",
                    in_quotes(text)),
        "give a number from 0 to 1, or list a metric such as f1 under 'metrics' and name it here",
        place);
  }
  if (!stated && !depends_on_threshold(*metric)) {
    throw InputError(fmt::format("{} is the same at every threshold", in_quotes(text)),
                     "name a metric of the predicted class, such as f1 or accuracy", place);
  }
}

/// How many rows the second commonest class has.
Index rows_of_second_class(const Split& split, Index head, Index classes) {
  std::vector<Index> counts(classes);
  for (Index row = 0; row < split.rows(); ++row) {
    float label = 0;
    split.gather_target(head, {&row, 1}, {&label, 1, 1});
    if (!std::isnan(label)) {
      ++counts[static_cast<Index>(label)];
    }
  }
  std::sort(counts.begin(), counts.end(), std::greater());
  return counts[1];
}

}  // namespace

bool takes_threshold(const Head& head) {
  return has_one_class(head) && head.target.targets.class_count() == 2;
}

bool is_probability(double number) { return number >= 0 && number <= 1; }

std::string what_it_predicts(const Head& head) {
  const std::string who = head.name().empty() ? "the model" : "the head " + in_quotes(head.name());
  if (head.meaning != Head::Meaning::classes) {
    return who + " predicts numbers";
  }
  return head.positions() > 1
             ? who + " has a class for each step or pixel"
             : fmt::format("{} has {} classes", who, head.target.targets.class_count());
}

const Metric* threshold_metric(const Head& head) {
  for (const NamedMetric& own : head.metrics) {
    if (own.name == headed_name(head.name(), head.asked.threshold)) {
      return own.metric.get();
    }
  }
  return nullptr;
}

double merit_of(const Metric& metric, Predictions rows, std::span<const Index> decided) {
  rows.decided = {decided.data(), rows.rows(), 1};
  Metric::Tally tally;
  metric.add(rows, tally);
  const double value = metric.result(tally);
  return std::isnan(value) ? -HUGE_VAL : (metric.higher_is_better() ? value : -value);
}

void check_decision_keys(const Experiment& experiment, const Head& head) {
  if (head.asked.calibration || head.asked.calibrate == true) {
    check_calibration(head, experiment.head_place(
                                head.name(), head.asked.calibration ? "calibration" : "calibrate"));
  }
  if (!head.asked.threshold.empty()) {
    check_threshold(head, experiment.head_place(head.name(), "threshold"));
  }
}

bool fits_decision(const DecisionKeys& keys) {
  return keys.calibrate == true || (!keys.threshold.empty() && !stated_threshold(keys.threshold));
}

void check_decision_rows(Setup& setup) {
  constexpr Index rows_to_rely_on = 20;
  const Split* validation = setup.data.find("validation");
  for (Index number = 0; number < std::ssize(setup.network.heads); ++number) {
    const Head& head = setup.network.heads[number];
    if (!fits_decision(head.asked)) {
      continue;
    }
    const bool calibrates = head.asked.calibrate == true;
    const std::string what = calibrates ? "calibration" : "choosing a threshold";
    const Place place =
        setup.experiment.head_place(head.name(), calibrates ? "calibrate" : "threshold");
    if (validation == nullptr) {
      throw InputError(what + " needs a validation split", "add 'split: {validation: 0.15}'",
                       place);
    }
    if (head.meaning != Head::Meaning::classes) {
      continue;
    }
    const Index rows = rows_of_second_class(*validation, number, head.target.targets.class_count());
    if (rows == 0) {
      throw InputError(what + " needs validation rows of two classes or more",
                       "hold out more rows, or others", place);
    }
    if (rows < rows_to_rely_on) {
      setup.warn(
          fmt::format("{} may do more harm than good: the second most common class has only {}",
                      what, counted(rows, "validation row")),
          "hold out more validation rows, or leave it out", place);
    }
  }
}

}  // namespace netkiln
