#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runner/train_run.hpp"
#include "sweep/sweep_folder.hpp"
#include "train/watch.hpp"

namespace netkiln {

/// By step, the validation figures that a run would have if it ended there.
using RungFigures = std::map<Index, Entries<double>>;

/// Measures a run at some steps, and leaves its files and its training as they would be.
class RungMeter : public RunObserver {
 public:
  /// `next` hears of the run's progress too.
  RungMeter(std::vector<Index> steps, RunObserver& next) : steps_(std::move(steps)), next_(next) {}

  const RungFigures& figures() const { return figures_; }

  void started(const Setup& setup, const std::filesystem::path& folder, Index step) override;
  void stepped(Index step) override;
  void logged(const Record& record) override;

 private:
  void measure_if_due(Index step);
  /// Early stopping would go back to the best weights, so their figures are the run's.
  void keep_if_best(std::optional<Entries<double>>& best, const Entries<double>& values) const;

  std::vector<Index> steps_;
  RunObserver& next_;
  const Setup* setup_ = nullptr;
  std::optional<WatchedFigure> stopper_;
  std::optional<Entries<double>> best_logged_;
  RungFigures figures_;
};

/// None if the trial has no such file. Throws InputError if it is damaged.
RungFigures read_rung_figures(const SweepFolder& folder, const std::string& trial);
void write_rung_figures(const SweepFolder& folder, const std::string& trial,
                        const RungFigures& figures);

}  // namespace netkiln
