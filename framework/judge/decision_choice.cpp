#include "judge/decision_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/calibration.hpp"
#include "judge/intervals.hpp"
#include "judge/threshold.hpp"
#include "support/messages.hpp"
#include "train/decision_checks.hpp"
#include "train/evaluation.hpp"

namespace netkiln {
namespace {

bool fits_classes(const Head& head) {
  return head.meaning == Head::Meaning::classes && fits_decision(head.asked);
}

/// For each head that fits its decision. A row whose scores overflow is left out.
std::vector<ScoredRows> score_rows(const Network& network, const Split& split) {
  std::vector<ScoredRows> all(network.heads.size());
  const auto add = [&](const Answers& answers) {
    for (Index head = 0; head < std::ssize(all); ++head) {
      const Predictions& batch = answers.heads[head];
      ScoredRows& own = all[head];
      own.classes = batch.outputs.width;
      const Index rows = fits_classes(network.heads[head]) ? batch.rows() : 0;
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

void choose_decisions(Setup& setup) {
  std::vector<Head>& heads = setup.network.heads;
  std::vector<ScoredRows> scored;
  std::ranges::for_each(heads, [](Head& head) { head.decision = {}; });
  if (std::ranges::any_of(heads, fits_classes)) {
    scored = score_rows(setup.network, *setup.data.find("validation"));
  }
  for (std::size_t number = 0; number < heads.size(); ++number) {
    Head& head = heads[number];
    if (head.asked.calibrate == true && head.meaning != Head::Meaning::classes) {
      head.decision.calibration = fit_interval_width(setup.network, static_cast<Index>(number),
                                                     *setup.data.find("validation"));
      continue;
    }
    head.decision = {head.asked.calibrate == true
                         ? fit_calibration(scored[number], head.class_weights)
                         : head.asked.calibration,
                     stated_threshold(head.asked.threshold)};
    if (!head.decision.threshold && !head.asked.threshold.empty()) {
      DecisionRoom room;
      Predictions rows = decide(head, scored[number].predictions(), room);
      if (head.weighs_metrics) {
        rows.weights = scored[number].weights;
      }
      head.decision.threshold = best_threshold(head, *threshold_metric(head), rows);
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
