#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/run.hpp"
#include "sweep/statistics.hpp"
#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// A run in a study, or a trial that has no run yet.
struct Member {
  std::filesystem::path path;
  /// Empty until it has started, and if it is altered.
  std::optional<Run> run = {};
  /// A run's status, `pending` or `altered`.
  std::string status = "pending";
  std::string error = {};
  Index seed = 0;
  std::optional<Index> fold = {};

  bool completed() const { return status == "completed"; }
  /// Training it again would change nothing.
  bool finished() const { return completed() || status == "diverged"; }
  bool broke() const { return status == "diverged" || status == "failed"; }
  /// It was resumed to another length, so it no longer has its sweep's setting.
  bool altered() const { return status == "altered"; }
  /// "seed 3" or "seed 3, fold 1".
  std::string label() const;
};

/// The runs of one setting, which differ only in seed and fold.
struct Group {
  /// A map of override path to value.
  Value parameters;
  std::vector<Member> members = {};
  /// Over the completed runs, by names such as "validation.loss".
  std::map<std::string, SampleSummary> metrics = {};
  /// The same for always giving one of `baseline_answers`, on each run's last split.
  std::map<std::string, SampleSummary> baseline = {};
  /// Each of these has the different ones of the completed runs.
  std::vector<std::string> baseline_answers = {};
  std::vector<std::string> warnings = {};
  std::vector<std::string> remarks = {};
  bool best = false;
  /// Of the ranking metric's gap to the best group. Empty if either has fewer than two runs.
  std::optional<double> p_value = {};

  /// Whether the test cannot tell it from the best.
  bool tied() const;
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

  bool ranked() const { return groups.front().best; }
  /// Whether the groups differ in this section of the experiment, such as "split".
  bool varies(const std::string& section) const;
  /// Whether the groups' values of a metric, such as "loss" or "test.sales.loss", can be compared.
  bool measures_alike(const std::string& figure) const;
};

/// Runs, packed runs and sweeps, as they are now. `metric` may be empty. Throws InputError.
Study open_study(const std::vector<std::string>& paths, const std::string& metric = {});
Study study_of_sweep(const SweepFolder& folder, const SweepRecord& record);
Member open_trial(const SweepFolder& folder, const Trial& trial);

}  // namespace netkiln
