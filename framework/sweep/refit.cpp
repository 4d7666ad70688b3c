#include "sweep/refit.hpp"

#include <algorithm>
#include <cmath>

#include "archive/experiment_file.hpp"
#include "archive/find_data.hpp"
#include "archive/layout.hpp"
#include "archive/restore.hpp"
#include "config/load.hpp"
#include "config/yaml.hpp"
#include "support/files.hpp"
#include "train/decision_checks.hpp"
#include "train/watch.hpp"

namespace netkiln {
namespace {

/// The run's experiment, on its data wherever the sweep last found that.
Experiment experiment_of_best(const SweepFolder& folder, const std::string& trial,
                              const Run& best) {
  run_tree(best);  // It checks the files' hashes.
  Value tree = read_experiment_file(best.folder() / run_file::config, {});
  Value asked = read_yaml(folder.experiment(trial));
  for (const RecordedFile& file : best.info().provenance.data) {
    Value* own = option_at(tree, "dataset." + file.option);
    const Value* moved = option_at(asked, "dataset." + file.option);
    if (own != nullptr && moved != nullptr && std::filesystem::exists(moved->text)) {
      own->text = moved->text;
    }
  }
  return open_experiment(tree);
}

/// One for each of the schedule's checks. Empty unless the log has them all.
std::optional<Value> logged_figures(const Run& run, Index every, std::size_t position) {
  Value figures = Value::list();
  for (const Record& record : run.records()) {
    if (record.split == "validation" && record.step % every == 0) {
      const auto value = static_cast<float>(record.values.at(position).second);
      figures.items.push_back(std::isnan(value) ? Value() : Value::of_number(value));
    }
  }
  return std::ssize(figures.items) == run.info().steps / every ? std::optional(figures)
                                                               : std::nullopt;
}

/// What the run's schedule was shown. If that was not logged, the run is trained again to see it.
/// Empty after an interruption.
std::optional<Value> watched_figures(const Run& best, Experiment experiment, const Watch& watch,
                                     const RunOptions& options) {
  experiment.logging.evaluate_every = watch.every;
  experiment.logging.evaluate_on = {"validation"};
  Setup setup = set_up(experiment, experiment_data(experiment));
  const Index every = watch.every.steps(setup.steps_per_epoch);
  const std::size_t position = watched_figure(setup, watch.metric, "the schedule", {}).position;
  if (std::optional<Value> figures = logged_figures(best, every, position)) {
    return figures;
  }
  const TemporaryFolder scratch;
  const RunResult again = start_run(setup, scratch.path(), options);
  return again.info.status == RunStatus::interrupted
             ? std::nullopt
             : logged_figures(Run(again.folder), every, position);
}

/// With other rows, another class could be the rarer.
void keep_positive_classes(const Run& best, Value& tree) {
  for (const TargetEncoding& target : run_encoding(best).targets) {
    if (target.targets.kind == TargetKind::classes && target.targets.class_count() == 2) {
      Value& head = target.head.empty() ? tree : *tree.find("heads")->find(target.head);
      head.set("positive", Value::of_text(target.targets.classes[target.targets.positive]));
    }
  }
}

/// No validation rows are left to fit them on.
void keep_decisions(const Run& best, const Experiment& experiment, Value& tree) {
  if (std::ranges::none_of(experiment.heads,
                           [](const auto& head) { return fits_decision(head.second); })) {
    return;
  }
  const Network network = run_network(best, experiment);
  for (const Head& head : network.heads) {
    Value& keys = head.name().empty() ? tree : *tree.find("heads")->find(head.name());
    if (const auto& calibration = head.decision.calibration) {
      keys.erase("calibrate");
      keys.set("calibration",
               Value::map()
                   .set("scale", Value::of_number(calibration->scale))
                   .set("shifts", OptionTraits<std::vector<float>>::write(calibration->shifts)));
    }
    if (const auto& threshold = head.decision.threshold) {
      keys.set("threshold", Value::of_number(*threshold));
    }
  }
}

/// Makes the training end where early stopping found its best weights, counted in the unit of the
/// experiment's length. The schedule still plans for that whole length.
void end_at_saved_step(const RunInfo& best, const Setup& whole, Value& training) {
  const std::optional<Index> epochs = whole.experiment.training.epochs;
  const Index saved = best.saved_step.value_or(best.steps);
  const Duration length{static_cast<double>(epochs.value_or(whole.total_steps)),
                        epochs ? Duration::Unit::epochs : Duration::Unit::steps};
  if (!whole.experiment.training.schedule_length) {
    training.set("schedule_length", Value::of_text(length.text()));
  }
  if (epochs && saved % best.steps_per_epoch == 0) {
    training.set("epochs", Value::of_integer(saved / best.steps_per_epoch));
    return;
  }
  const double stretch = epochs ? static_cast<double>(whole.steps_per_epoch) /
                                      static_cast<double>(best.steps_per_epoch)
                                : 1;
  training.erase("epochs");
  training.set("steps", Value::of_integer(std::llround(stretch * static_cast<double>(saved))));
}

}  // namespace

RunResult refit_run(const SweepFolder& folder, const std::string& trial,
                    const RunOptions& options) {
  const Run best(folder.run(trial));
  const Experiment original = experiment_of_best(folder, trial, best);
  Value tree = original.tree;
  keep_positive_classes(best, tree);
  keep_decisions(best, original, tree);
  tree.find("split")->set("train_on_validation", Value::of_boolean(true));
  std::erase_if(tree.find("logging")->find("evaluate_on")->items,
                [](const Value& split) { return split.text == "validation"; });
  Value& training = *tree.find("training");
  training.erase("early_stopping");
  const std::filesystem::path place = folder.refit(trial);
  if (is_run_folder(place)) {
    // It has its length and its schedule, and needs only its rows.
    tree.erase("schedule");
    const PreparedData data = experiment_data(check_experiment(tree, original.registry));
    return resume_run(place, {.data = &data}, options);
  }
  if (const std::optional<Watch> watch = original.schedule.make()->watch();
      watch && !original.training.schedule_figures) {
    const std::optional<Value> figures = watched_figures(best, original, *watch, options);
    if (caught_interrupt() != 0) {
      return {place, {}, 128 + caught_interrupt()};
    }
    training.set("schedule_figures", figures.value());
  }
  const Experiment whole = check_experiment(tree, original.registry);
  const PreparedData data = experiment_data(whole);
  require_recorded_data(best.info().provenance, whole, data);
  if (best.info().saved_step != best.info().planned_steps) {
    end_at_saved_step(best.info(), set_up(whole, data), training);
  }
  Setup setup = set_up(check_experiment(tree, original.registry), data);
  return start_run(setup, place, options);
}

}  // namespace netkiln
