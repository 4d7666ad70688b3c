#pragma once

#include <map>
#include <netkiln/option_traits.hpp>
#include <optional>
#include <string>
#include <vector>

#include "diagnosis/diagnosis.hpp"

namespace netkiln {

enum class RunStatus { running, completed, interrupted, diverged, failed };

/// As in run.json, such as "completed".
std::string status_name(RunStatus status);

/// A file or folder that a run depends on.
struct RecordedFile {
  /// For data, the dataset's option that names it, or empty if the dataset finds it by itself.
  std::string option;
  /// Absolute for data, and relative to the run for plugins and weights.
  std::string path;
  std::string sha256;
  /// 0 for a folder.
  Index bytes = 0;
  /// If it is not 0, only the files that the dataset reads from the folder count, and are so many.
  /// Their names are not recorded, as they may tell who is in them.
  Index files = 0;
  /// As in DataFile.
  std::string table = {};
};

/// Where and how one stretch of a run was trained.
struct Session {
  Index first_step = 0;
  /// UTC, as "2025-01-31T12:00:00Z".
  std::string started;
  std::vector<std::string> command;
  int threads = 1;
  /// All that can change the bits: `version`, `commit`, `compiler`, `build_id`, `onednn`,
  /// `libc`, `cpu`, `instruction_set` and so on.
  Entries<std::string> platform;
  /// Under MPI. `threads` are those of the first.
  int processes = 1;
};

/// A model whose weights a run builds on, and does not store.
struct RecordedBase {
  /// The layer's `from`, and the commit if that is a name on the hub.
  std::string name;
  std::string commit;
  /// Each file's SHA-256, by its path within the model.
  std::map<std::string, std::string> files;

  /// One for them all.
  std::string sha256() const;
};

struct Provenance {
  /// The start, then each time that the run was resumed. Never empty.
  std::vector<Session> sessions;
  std::vector<RecordedFile> data;
  std::vector<RecordedFile> plugins;
  /// The starting weights, and any other file that an option of the model names.
  std::vector<RecordedFile> weights;
  std::vector<RecordedBase> bases;
  /// Of the experiment's folder. Empty outside a git repository.
  std::string git_commit;
  bool git_dirty = false;
};

/// The saved model on every row of one split.
struct SplitMetrics {
  std::string split;
  Index rows = 0;
  /// `loss`, then each metric. An undefined one is NaN.
  Entries<double> values;
  /// Rows counted by true class, then by predicted class. Empty if RunInfo::classes is.
  std::vector<std::vector<Index>> confusion = {};
};

/// The content of run.json.
struct RunInfo {
  /// The one that it began in. Run::config brings its experiment up to date.
  Index format = 0;
  std::string name;
  RunStatus status = RunStatus::running;
  /// Why it diverged or failed.
  std::string error;
  Index steps = 0;
  Index planned_steps = 0;
  Index steps_per_epoch = 0;
  /// Empty until a model is saved.
  std::optional<Index> saved_step;
  bool stopped_early = false;
  Index parameters = 0;
  /// Empty until the run is completed.
  std::vector<SplitMetrics> metrics;
  /// Of the first head that has classes, if they are at most 100; and that head's name.
  std::vector<std::string> classes;
  std::string classes_head;
  /// What answering without the input gives on the last of the splits, and what that answer is.
  std::optional<SplitMetrics> baseline;
  std::string baseline_answer;
  /// For a forecast, the same for repeating the past, with `last_value` or `last_season` as
  /// `split`.
  std::vector<SplitMetrics> guesses;
  /// What a reader of the figures must know: lines that explain them, and warnings.
  std::vector<std::string> remarks;
  std::vector<std::string> warnings;
  /// Lines that say how its probabilities were calibrated, and what its thresholds are.
  std::vector<std::string> decisions;
  /// If it diverged, or a head has learned nothing.
  std::optional<Diagnosis> diagnosis;
  /// For `loss` and each metric, so that runs can be ranked without their plugins.
  std::map<std::string, bool> higher_is_better;
  double train_seconds = 0;
  double total_seconds = 0;
  Provenance provenance;
  /// Each file's SHA-256, by its path within the run. Files that training changes are here only
  /// once it has ended in order.
  std::map<std::string, std::string> files;
  /// Of the experiment and data that it began with. It tells this run's checkpoints from others.
  std::string fingerprint;
  /// While `resume` replaces config.yaml, the SHA-256 of the new one.
  std::string next_config;

  /// Empty if the split or the metric was not measured, or is undefined.
  std::optional<double> metric(const std::string& split, const std::string& metric_name) const;
};

/// "name  value" pairs for people: the command, the platform, git and each file's hash.
Entries<std::string> describe_provenance(const Provenance& provenance);

}  // namespace netkiln
