#pragma once

#include <filesystem>
#include <netkiln/value.hpp>
#include <optional>
#include <string>
#include <vector>

#include "archive/layout.hpp"
#include "archive/stored_folder.hpp"

namespace netkiln {

/// One run that a sweep asks for.
struct Trial {
  /// Of its folder. It has only letters, digits and `._-`, and ends with the trial's fingerprint.
  std::string name;
  /// A map of override path to value, without the seed and the fold.
  Value parameters;
  Index seed = 0;
  std::optional<Index> fold = {};
  /// The length that the sweep asks of it, or 0 where only its name is known.
  Index steps = 0;
  /// The steps at which halving judges it. There are none without halving.
  std::vector<Index> rungs = {};
};

/// Stands in place of a trial's name for the refit of the best run.
inline constexpr const char* refit_task = "refit";

/// What sweep.json holds beside its groups.
struct SweepRecord {
  std::string name;
  /// Such as "validation.loss", or empty if the settings are not ranked.
  std::string metric;
  /// For the provenance of its runs: the last command, and the experiment's file.
  std::vector<std::string> command = {};
  std::string source = {};
  std::vector<Trial> trials = {};
  /// The keys of the data, the split and the losses in which the trials' experiments differ.
  std::vector<std::string> differences = {};
  bool refit = false;
};

/// Where a sweep keeps things.
struct SweepFolder {
  std::filesystem::path path;
  /// The archive that was unpacked there, if any.
  std::optional<StoredFolder> archive = {};

  static SweepFolder of(const StoredFolder& stored);
  /// Any of the paths below, with the name that it has for the user.
  StoredFolder stored(const std::filesystem::path& file) const;

  std::filesystem::path record() const { return path / sweep_file::record; }
  std::filesystem::path runs() const { return path / sweep_file::runs; }
  std::filesystem::path trials() const { return path / "trials"; }
  std::filesystem::path slurm() const { return path / "slurm"; }
  /// A line for each cluster that has taken a job of this sweep.
  std::filesystem::path clusters() const { return slurm() / "clusters"; }
  /// When the cluster's tasks are to stop.
  std::filesystem::path budget() const { return slurm() / "budget"; }
  /// Held by the one `sweep` command that may start trials.
  std::filesystem::path claim() const { return trials() / "sweep.lock"; }

  /// Of all in `runs`, sorted.
  std::vector<std::string> run_names() const;
  std::filesystem::path run(const std::string& trial) const { return runs() / trial; }
  std::filesystem::path experiment(const std::string& trial) const {
    return trials() / (trial + ".yaml");
  }
  std::filesystem::path refit(const std::string& trial) const {
    return path / sweep_file::refit / trial;
  }
  /// What halving has measured.
  std::filesystem::path figures(const std::string& trial) const {
    return trials() / (trial + ".rungs.jsonl");
  }
  /// Exists if the trial's last attempt failed, which can happen before it has a run.
  std::filesystem::path error(const std::string& trial) const {
    return trials() / (trial + ".error");
  }
  /// Held while the trial is trained.
  std::filesystem::path lock(const std::string& trial) const {
    return trials() / (trial + ".lock");
  }
};

/// Text as it may appear in a trial's name.
std::string safe_name(std::string text);
bool is_trial_name(const std::string& name);

}  // namespace netkiln
