#include "runner/final_metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "archive/layout.hpp"
#include "archive/records.hpp"
#include "data/sources/row_source.hpp"
#include "judge/baseline.hpp"
#include "judge/exact_answers.hpp"
#include "judge/intervals.hpp"
#include "runner/diagnose_run.hpp"
#include "runner/figure_gatherer.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"
#include "train/costs.hpp"
#include "train/row_sample.hpp"
#include "train/sampling.hpp"

namespace netkiln {
namespace {

SplitMetrics stored_metrics(const std::string& split, Measurement measured) {
  for (auto& [metric, value] : measured.values) {
    value = stored_figure(value);
  }
  return {split, measured.rows, std::move(measured.values)};
}

void count_confusions(const Predictions& batch, std::vector<std::vector<Index>>& confusion) {
  for (Index row = 0; row < batch.rows(); ++row) {
    if (!std::isnan(batch.targets[row])) {
      ++confusion.at(batch.true_class(row)).at(batch.predicted_class(row));
    }
  }
}

/// 0 unless the train split would take over a tenth as long to measure as the training has.
Index affordable_rows(const Setup& setup, Index steps) {
  constexpr double least_rows = 32;
  const Costs costs(setup);
  const double tenth = 0.1 * costs.step * static_cast<double>(steps);
  const auto rows_for = [&](double work) {
    return std::max(least_rows, std::max(work, 2 * Costs::moment) / costs.evaluating_a_row);
  };
  return setup.experiment.logging.sample_train &&
                 static_cast<double>(setup.data.train().rows()) > rows_for(tenth)
             ? static_cast<Index>(rows_for(tenth / 3))
             : 0;
}

std::optional<ChosenRows> sample_of_training_rows(const Setup& setup, Index steps) {
  const PreparedData& data = setup.data;
  const Index of_source = source_of(data.encoding).most_measured_rows(data.encoding);
  const Index affordable = affordable_rows(setup, steps);
  const Index most = std::min(of_source, affordable) > 0 ? std::min(of_source, affordable)
                                                         : std::max(of_source, affordable);
  if (most == 0 || data.splits.size() == 1) {
    return std::nullopt;
  }
  const Split& all = data.train();
  return all.rows() > most ? std::optional(ChosenRows(all, sample_positions(all.rows(), most)))
                           : std::nullopt;
}

std::string grid_of_samples(const Setup& setup) {
  constexpr Index count = 32;
  try {
    const Sampler sampler(setup.experiment, setup.network);
    return sampler.draws_images() ? base64(sampler.grid(sampler.draw(count, 0))) : "";
  } catch (const InputError& error) {
    warn("a report will have no samples: " + error.diagnostics().front().message);
    return {};
  }
}

}  // namespace

void forget_final_metrics(RunInfo& info) {
  info.metrics.clear();
  info.classes.clear();
  info.baseline.reset();
  info.guesses.clear();
  info.remarks.clear();
  info.decisions.clear();
  info.warnings.clear();
}

void measure_final_metrics(const Setup& setup, Stepper& stepper, RunInfo& info, Figures& figures) {
  const Network& network = setup.network;
  const PreparedData& data = setup.data;
  forget_final_metrics(info);
  const auto classifier = std::ranges::find_if(network.heads, [](const Head& head) {
    return head.meaning == Head::Meaning::classes && head.target.shifts.empty() &&
           head.target.targets.class_count() <= most_confusion_classes;
  });
  if (classifier != network.heads.end()) {
    info.classes = classifier->target.targets.classes;
    info.classes_head = classifier->name();
  }
  std::vector<Baseline> baselines = baselines_of(network, data.train(), *data.splits.back().second);
  const std::string& last = data.splits.back().first;
  FigureGatherers gatherers(network, data);
  const std::optional<ChosenRows> sample = sample_of_training_rows(setup, info.steps);
  for (const auto& named : data.splits) {
    const Split& rows = sample && named.first == "train" ? *sample : *named.second;
    std::vector confusion(info.classes.size(), std::vector<Index>(info.classes.size()));
    ExactAnswers exact(network, rows);
    const Measurement measured = stepper.measure(rows, [&](const Answers& answers) {
      exact.add(answers);
      if (named.first == last) {
        gatherers.add(answers);
      }
      if (!confusion.empty()) {
        count_confusions(answers.heads[classifier - network.heads.begin()], confusion);
      }
      for (std::size_t i = 0; i < baselines.size() && named.first == last; ++i) {
        baselines[i].add(answers);
      }
    });
    info.metrics.push_back(stored_metrics(named.first, exact.applied_to(measured)));
    info.metrics.back().rows = named.second->rows();
    info.metrics.back().confusion = std::move(confusion);
  }
  gatherers.finish(figures);
  figures.samples = setup.experiment.sampling ? grid_of_samples(setup) : "";
  info.remarks = describe_positive_classes(network);
  info.decisions = describe_decisions(network);
  if (data.train().has_weights() || data.splits.back().second->has_weights()) {
    info.remarks.push_back(describe_row_weights(network));
  }
  std::ranges::move(
      describe_coverage(network, info.metrics.back().values, "the " + last + " split"),
      std::back_inserter(info.remarks));
  if (info.files.contains(run_file::refit)) {
    info.remarks.emplace_back(
        "these figures are those of a model that has not seen the held-out rows; 'predict' uses "
        "its refit on all rows");
  }
  if (sample) {
    info.remarks.push_back(
        fmt::format("the train figures are those of {} from all over that split",
                    counted(sample->rows(), source_of(data.encoding).row_word())));
  }
  for (const Diagnostic& warning : data.warnings) {
    info.warnings.insert(info.warnings.end(), data.find(warning.option) != nullptr ? 1 : 0,
                         warning.message);
  }
  for (Index head = 0; head < std::ssize(network.heads); ++head) {
    if (!baselines.front().has_learned(head, last == "train")) {
      info.diagnosis = diagnose_completed_run(setup, head, info);
      break;
    }
  }
  for (Baseline& baseline : baselines) {
    std::ranges::copy(baseline.warnings(last == "train"), std::back_inserter(info.warnings));
    if (&baseline != baselines.data()) {
      info.guesses.push_back(stored_metrics(baseline.name(), baseline.take()));
      info.remarks.push_back(baseline.name() + " always answers " + baseline.description());
    } else if (info.baseline_answer = baseline.description(); !info.baseline_answer.empty()) {
      info.baseline = stored_metrics(last, baseline.take());
    }
  }
}

}  // namespace netkiln
