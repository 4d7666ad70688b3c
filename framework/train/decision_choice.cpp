#include "train/decision_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/messages.hpp"
#include "train/calibration.hpp"
#include "train/evaluation.hpp"
#include "train/threshold.hpp"

namespace netkiln {
namespace {

bool has_one_class(const Head& head) {
  return head.meaning == Head::Meaning::classes && head.positions() == 1;
}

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

/// Null unless the head's `threshold` names one of its metrics.
const Metric* threshold_metric(const Head& head) {
  for (const NamedMetric& own : head.metrics) {
    if (own.name == headed_name(head.name(), head.asked.threshold)) {
      return own.metric.get();
    }
  }
  return nullptr;
}

void check_calibration(const Head& head, const Place& place) {
  const auto& given = head.asked.calibration;
  if (!has_one_class(head)) {
    throw InputError("calibration is for one class a row, but " + what_it_predicts(head),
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

/// For each head that fits its decision. A row whose scores overflow is left out.
std::vector<ScoredRows> score_rows(const Network& network, const Split& split) {
  std::vector<ScoredRows> all(network.heads.size());
  const auto add = [&](const Answers& answers) {
    for (Index head = 0; head < std::ssize(all); ++head) {
      const Predictions& batch = answers.heads[head];
      ScoredRows& own = all[head];
      own.classes = batch.outputs.width;
      const Index rows = fits_decision(network.heads[head].asked) ? batch.rows() : 0;
      for (Index row = 0; row < rows; ++row) {
        const std::span<const float> scores = batch.outputs.row(row);
        if (!std::isnan(batch.targets[row]) &&
            std::ranges::all_of(scores, [](float score) { return std::isfinite(score); })) {
          own.scores.insert(own.scores.end(), scores.begin(), scores.end());
          own.labels.push_back(batch.targets[row]);
          own.weights.push_back(answers.feed.targets(head).row_weight(row));
        }
      }
    }
  };
  Evaluator(network).predict(split, add, true);
  return all;
}

/// The head that `name` means, or with none the only one that can have a threshold.
Head& head_for_threshold(Network& network, const std::string& name) {
  std::vector<Head>& heads = network.heads;
  std::vector<std::string> able;
  for (const Head& head : heads) {
    able.insert(able.end(), takes_threshold(head) ? 1 : 0, head.name());
  }
  if (name.empty() && able.size() > 1) {
    throw InputError("--threshold could be for any of the heads " + some_of(able),
                     "name one, as in --threshold " + shown(able[0]) + "=0.3");
  }
  const auto found = name.empty() ? std::ranges::find_if(heads, takes_threshold)
                                  : std::ranges::find(heads, name, &Head::name);
  if (found == heads.end() && !name.empty()) {
    throw InputError("the model has no head " + in_quotes(name), able.empty() || able[0].empty()
                                                                     ? "give the probability alone"
                                                                     : suggest(name, able));
  }
  if (found == heads.end() || !takes_threshold(*found)) {
    throw InputError("--threshold is for two classes, but " +
                         what_it_predicts(found == heads.end() ? heads[0] : *found),
                     "leave it out");
  }
  return *found;
}

}  // namespace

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
    const Index rows = rows_of_second_class(*validation, number, head.target.targets.class_count());
    if (rows == 0) {
      throw InputError(what + " needs validation rows of two classes or more",
                       "hold out more rows, or others", place);
    }
    if (rows < rows_to_rely_on) {
      setup.warn(
          fmt::format("{} may do more harm than good: the second commonest class has only {}", what,
                      counted(rows, "validation row")),
          "hold out more validation rows, or leave it out", place);
    }
  }
}

void choose_decisions(Setup& setup) {
  std::vector<Head>& heads = setup.network.heads;
  std::vector<ScoredRows> scored;
  std::ranges::for_each(heads, [](Head& head) { head.decision = {}; });
  if (std::ranges::any_of(heads, fits_decision, &Head::asked)) {
    scored = score_rows(setup.network, *setup.data.find("validation"));
  }
  for (std::size_t number = 0; number < heads.size(); ++number) {
    Head& head = heads[number];
    head.decision = {head.asked.calibrate == true
                         ? fit_calibration(scored[number], head.class_weights)
                         : head.asked.calibration,
                     stated_threshold(head.asked.threshold)};
    if (!head.decision.threshold && !head.asked.threshold.empty()) {
      DecisionRoom room;
      head.decision.threshold = best_threshold(head, *threshold_metric(head),
                                               decide(head, scored[number].predictions(), room));
    }
  }
}

void set_thresholds(Network& network, const std::vector<std::string>& given) {
  for (const std::string& word : given) {
    const std::size_t equals = word.rfind('=');
    const bool is_named = equals != std::string::npos;
    const std::string text = word.substr(is_named ? equals + 1 : 0);
    const std::optional<double> stated = stated_threshold(text);
    if (!stated || !is_probability(*stated)) {
      throw InputError("--threshold must be a probability from 0 to 1, not " + in_quotes(text),
                       "write it as in 0.3; to have one chosen for a metric, train with "
                       "'threshold: f1'");
    }
    Head& head = head_for_threshold(network, word.substr(0, is_named ? equals : 0));
    head.asked.threshold = text;
    head.decision.threshold = static_cast<float>(*stated);
  }
}

}  // namespace netkiln
