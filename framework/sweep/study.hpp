#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "archive/run.hpp"
#include "sweep/rung_meter.hpp"
#include "sweep/statistics.hpp"
#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// A run in a study, or a trial that has no run yet.
struct Member {
  std::filesystem::path path;
  /// Empty until it has started, and if it is altered.
  std::optional<Run> run = {};
  /// A run's status, `pending`, `altered`, or in a halving `paused` or `dropped`.
  std::string status = "pending";
  std::string error = {};
  /// Outside a sweep, it has only the seed and the fold.
  Trial trial = {};
  /// The trial's file, which says what a run that has not started will be.
  StoredFolder experiment = {};
  /// What halving has measured.
  RungFigures figures = {};

  static Member of_run(const StoredFolder& stored);

  bool completed() const { return status == "completed"; }
  /// Training it again would change nothing.
  bool finished() const { return completed() || status == "diverged"; }
  bool broke() const { return status == "diverged" || status == "failed"; }
  bool dropped() const { return status == "dropped"; }
  /// It was resumed to another length, so it no longer has its sweep's setting.
  bool altered() const { return status == "altered"; }
  /// "seed 3" or "seed 3, fold 1".
  std::string label() const;
};

/// How a setting stood at the last rung of a halving that all its runs have reached.
struct Standing {
  std::size_t rung = 0;
  Index step = 0;
  /// The mean of the sweep's metric. NaN if a run has diverged.
  double value = 0;

  /// Lower for the one that got further, and then for the better one.
  std::tuple<Index, bool, double> order(bool higher_is_better) const;
};

/// The runs of one setting, which differ only in seed and fold.
struct Group {
  /// A map of override path to value.
  Value parameters;
  std::vector<Member> members = {};
  /// Among the settings as they were written or named, before any ranking.
  std::size_t position = 0;
  /// Over the completed runs, by names such as "validation.loss".
  std::map<std::string, SampleSummary> metrics = {};
  /// The same for always giving one of `baseline_answers`, on each run's last split.
  std::map<std::string, SampleSummary> baseline = {};
  /// And for a forecast, the same for each way of repeating the past, such as `last_value`.
  std::map<std::string, std::map<std::string, SampleSummary>> guesses = {};
  /// Each of these has the different ones of the completed runs.
  std::vector<std::string> baseline_answers = {};
  std::vector<std::string> warnings = {};
  std::vector<std::string> remarks = {};
  std::optional<Standing> standing = {};
  bool best = false;
  /// Of the ranking metric's gap to the best group. Empty if either has fewer than two runs.
  std::optional<double> p_value = {};
  /// The best beats the baseline, and it does not.
  bool is_outclassed = false;

  /// Whether it cannot be told from the best.
  bool tied() const;
  /// `baseline` or one of `guesses`. Empty if it has none of that name.
  const std::map<std::string, SampleSummary>& baseline_named(const std::string& name) const;
  bool dropped() const;
  Index completed() const;
  /// How many members have each status.
  std::map<std::string, Index> statuses() const;
};

inline constexpr double significance_level = 0.05;

/// Settings and their results, best first if they are ranked.
struct Study {
  std::string name;
  std::vector<Group> groups = {};
  /// The parameters whose values differ between groups.
  std::vector<std::string> keys = {};
  /// The keys in which their experiments differ, at least those of the data and the losses.
  std::vector<std::string> differences = {};
  /// Every metric that a group has: validation first, then test, then train.
  std::vector<std::string> metrics = {};
  /// What the groups are ranked by; empty if nothing fits.
  std::string metric = {};
  bool higher_is_better = false;
  /// A sweep's folder, if the study is that sweep alone.
  std::filesystem::path folder = {};
  /// The one that its sweeps share, which the groups' standings are in. It may be empty.
  std::string sweep_metric = {};
  /// That sweep's refit of its best run, once its other runs have ended.
  std::optional<Member> refit = {};

  bool ranked() const { return groups.front().best; }
  /// Of the first group, by the ranking metric, or else its first that completed. It may be null.
  const Member* best_member() const;
  /// "baseline", and then the guesses that any group has.
  std::vector<std::string> baseline_names() const;
  /// How many members the sweep's command would go on with.
  Index unsettled() const;
  /// Whether the groups differ in this section of the experiment, such as "split".
  bool varies(const std::string& section) const;
  /// Whether the groups' values of a metric, such as "loss" or "test.sales.loss", can be compared.
  bool measures_alike(const std::string& figure) const;
};

/// Runs and sweeps, packed or not, as they are now. `metric` may be empty. Throws InputError.
Study open_study(const std::vector<std::string>& paths, const std::string& metric = {});
Study study_of_sweep(const SweepFolder& folder, const SweepRecord& record);
/// In the sweep's order, with their members alone.
std::vector<Group> groups_of_sweep(const SweepFolder& folder, const SweepRecord& record);
Member open_trial(const SweepFolder& folder, const Trial& trial);
/// The same for a trial that may be the refit. Throws InputError if no refit is due.
Member open_task(const SweepFolder& folder, const SweepRecord& record, const Trial& trial);

}  // namespace netkiln
