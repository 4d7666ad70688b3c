#include "sweep/rung_meter.hpp"

#include <algorithm>
#include <cmath>

#include "archive/records.hpp"
#include "archive/run.hpp"
#include "support/files.hpp"
#include "train/evaluation.hpp"

namespace netkiln {

void RungMeter::started(const Setup& setup, const std::filesystem::path& folder, Index step) {
  setup_ = &setup;
  next_.started(setup, folder, step);
  if (const auto& stopping = setup.experiment.training.early_stopping) {
    stopper_ = watched_figure(setup, stopping->metric, "early stopping", {});
    for (const Record& record : Run(folder).records()) {
      if (record.step <= step && record.split == "validation") {
        keep_if_best(best_logged_, record.values);
      }
    }
  }
  measure_if_due(step);
}

void RungMeter::stepped(Index step) {
  measure_if_due(step);
  next_.stepped(step);
}

void RungMeter::logged(const Record& record) {
  if (stopper_ && record.split == "validation") {
    keep_if_best(best_logged_, record.values);
  }
  next_.logged(record);
}

void RungMeter::keep_if_best(std::optional<Entries<double>>& best,
                             const Entries<double>& values) const {
  const auto merit = [this](const Entries<double>& each) {
    const double value = each.at(stopper_->position).second;
    return std::isnan(value) ? -HUGE_VAL : (stopper_->higher_is_better ? value : -value);
  };
  if (!best || merit(values) > merit(*best)) {
    best = values;
  }
}

void RungMeter::measure_if_due(Index step) {
  if (std::ranges::count(steps_, step) == 0) {
    return;
  }
  Entries<double> values =
      Evaluator(setup_->network).measure(*setup_->data.find("validation")).values;
  const bool is_sound = std::isfinite(stored_figure(values.front().second));
  for (auto& value : values) {
    value.second = is_sound ? stored_figure(value.second) : NAN;
  }
  std::optional<Entries<double>> best = is_sound ? best_logged_ : std::nullopt;
  keep_if_best(best, values);
  figures_[step] = best.value_or(values);
}

RungFigures read_rung_figures(const SweepFolder& folder, const std::string& trial) {
  const StoredFolder file = folder.stored(folder.figures(trial));
  RungFigures figures;
  if (std::filesystem::exists(file.folder)) {
    for (Record& record : parse_records(read_file(file.folder), file.path)) {
      figures[record.step] = std::move(record.values);
    }
  }
  return figures;
}

void write_rung_figures(const SweepFolder& folder, const std::string& trial,
                        const RungFigures& figures) {
  const Index steps_per_epoch = Run(folder.run(trial)).info().steps_per_epoch;
  std::string lines;
  for (const auto& [step, values] : figures) {
    lines += record_line({step, (step - 1) / steps_per_epoch + 1, "validation", values});
  }
  write_file(folder.figures(trial), lines);
}

}  // namespace netkiln
