#include <fmt/format.h>

#include <algorithm>

#include "archive/checkpoint.hpp"
#include "archive/find_data.hpp"
#include "archive/layout.hpp"
#include "archive/platform.hpp"
#include "archive/provenance.hpp"
#include "archive/restore.hpp"
#include "archive/run_json.hpp"
#include "archive/verify.hpp"
#include "config/load.hpp"
#include "config/vars.hpp"
#include "config/yaml.hpp"
#include "distributed/team_run.hpp"
#include "formula/language/progress.hpp"
#include "runner/run_loop.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/shell_word.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

std::string restart_hint(const fs::path& folder, const std::vector<std::string>& overrides) {
  std::string hint = "start a new run from this one's weights: netkiln run " +
                     shell_word((folder / run_file::config).string()) + ' ' +
                     shell_word("model.weights=" + (folder / run_file::model).string());
  for (const std::string& change : overrides) {
    hint += ' ' + shell_word(change);
  }
  return hint;
}

void require_resumable_keys(const std::vector<std::string>& overrides, const fs::path& folder) {
  for (const std::string& change : overrides) {
    const std::string key = change.substr(0, change.find('='));
    if (key != "training.epochs" && key != "training.steps" && key != "logging.checkpoint_every") {
      throw InputError("resume cannot change '" + key +
                           "', only training.epochs, training.steps and logging.checkpoint_every",
                       "for anything else, " + restart_hint(folder, overrides));
    }
  }
}

FileLock hold_for_resuming(const fs::path& folder) {
  const StoredFolder stored = StoredFolder::open(folder);
  if (stored.is_sweep()) {
    throw InputError("'" + folder.string() + "' is a sweep, and resume takes one run",
                     "the sweep's own command goes on with it; or name one of its runs");
  }
  if (Run(stored).packed()) {
    throw InputError("'" + folder.string() + "' is packed, and resume has to write to a run",
                     "unpack it first: tar -xzf " + shell_word(folder.string()));
  }
  std::optional<FileLock> lock = FileLock::try_for(folder / run_file::lock);
  if (!lock) {
    throw InputError("the run in '" + folder.string() + "' is in use by another process",
                     "wait for that one to end, or stop it");
  }
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() && *entry.path().lexically_relative(folder).begin() != run_file::data) {
      throw InputError("'" + entry.path().string() + "' is a link, and resume writes through none",
                       "replace it with a copy of what it points to");
    }
  }
  return std::move(*lock);
}

/// The latest checkpoint that is intact and that `log` agrees with.
std::optional<Checkpoint> last_good_checkpoint(const Run& run, const std::string& log) {
  bool log_is_wrong = false;
  for (const fs::path& path : list_checkpoints(run.folder())) {
    try {
      Checkpoint checkpoint = Checkpoint::read(path, run.info().fingerprint);
      if (checkpoint.notes.log.begins(log)) {
        return checkpoint;
      }
      log_is_wrong = true;
      warn(fmt::format("{} lacks what was logged up to '{}'", run_file::metrics, path.string()));
    } catch (const InputError& error) {
      warn(error.diagnostics().front().message);
    }
  }
  if (log_is_wrong) {
    throw InputError(
        "'" + (run.folder() / run_file::metrics).string() + "' was changed or cut short",
        "put it back, or remove the folder checkpoints to train from the first step");
  }
  if (run.info().steps > 0) {
    warn("there is no checkpoint to go on from, so the run starts again from its first step");
  }
  return std::nullopt;
}

void require_reachable_length(const Run& run, const Setup& setup, Index step,
                              const std::vector<std::string>& overrides) {
  const Choice<Schedule>& schedule = setup.experiment.schedule;
  if (setup.total_steps != run.info().planned_steps && schedule.make()->depends_on_length()) {
    throw InputError("the schedule '" + schedule.type() +
                         "' depends on the run's length, so the length cannot change",
                     restart_hint(run.folder(), overrides));
  }
  const auto is_scheduled = [](const Head& head) {
    return static_cast<bool>(head.scheduled_weight);
  };
  if (setup.total_steps != run.info().planned_steps &&
      (!setup.network.model.find_tensor(formula::progress_name).empty() ||
       std::ranges::any_of(setup.network.heads, is_scheduled))) {
    throw InputError("the experiment reads 'progress', so the run's length cannot change",
                     restart_hint(run.folder(), overrides));
  }
  if (setup.total_steps < step) {
    throw InputError(fmt::format("the run has trained {} steps, so it cannot end after {}", step,
                                 setup.total_steps),
                     "give the whole length, not the part to add");
  }
}

/// Makes run.json say that the run goes on from `step`, and config.yaml hold `config`.
void reopen_run(HeldRun& run, Index step, const std::string& config, const RunOptions& options) {
  RunInfo& info = run.info;
  Session session = new_session(step, options.command, options.team);
  for (const auto& change :
       platform_changes(info.provenance.sessions.back().platform, session.platform)) {
    note("resuming on another CPU or build; " + change);
  }
  info.provenance.sessions.push_back(std::move(session));
  info.status = RunStatus::running;
  info.error.clear();
  info.diagnosis.reset();
  info.steps = step;
  std::erase_if(info.files, [](const auto& file) {
    return is_run_output(file.first) && file.first != run_file::model;
  });
  for (const fs::path& folder : {run.folder, run.folder / run_file::checkpoints}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
      if (is_unfinished_write(entry.path())) {
        fs::remove(entry.path());
      }
    }
  }
  if (!config.empty()) {
    // Whenever this is cut off, run.json knows the hash of the config.yaml beside it.
    info.next_config = sha256(config);
    write_run_info(run.folder, info);
    write_file(run.folder / run_file::config, config);
    info.files[run_file::config] = std::exchange(info.next_config, {});
  }
  write_run_info(run.folder, info);
}

/// Whether a completed run is as it was left. If not, resuming makes its results anew.
bool is_complete_and_intact(const Run& run) {
  if (run.info().status != RunStatus::completed) {
    return false;
  }
  const std::vector<std::string> faults = file_faults(run.folder(), run.info());
  std::ranges::for_each(faults, warn);
  return faults.empty();
}

Value resumed_tree(const Run& run, const ResumeOptions& resuming) {
  Value tree = run_tree(run);
  apply_overrides(tree, resuming.overrides);
  return tree;
}

Setup setup_of(const Run& run, const Value& tree, const ResumeOptions& resuming) {
  const Experiment experiment = open_experiment(tree, resuming.loading);
  Setup setup = set_up(experiment, resuming.data != nullptr
                                       ? *resuming.data
                                       : run_data(run, experiment, resuming.data_folder));
  require_recorded_data(run.info().provenance, experiment, setup.data);
  return setup;
}

}  // namespace

Setup resumed_setup(const fs::path& folder, const ResumeOptions& resuming) {
  require_resumable_keys(resuming.overrides, folder);
  const Run run(folder);
  return setup_of(run, resumed_tree(run, resuming), resuming);
}

RunResult resume_run(const fs::path& folder, const ResumeOptions& resuming,
                     const RunOptions& options) {
  const auto since = std::chrono::steady_clock::now();
  FileLock lock = hold_for_resuming(folder);
  require_resumable_keys(resuming.overrides, folder);
  const Run run(folder);
  if (resuming.overrides.empty() && is_complete_and_intact(run)) {
    note("the run is complete; to lengthen it, give training.epochs=N or training.steps=N");
    return {folder, run.info()};
  }
  const Value tree = resumed_tree(run, resuming);
  Setup setup = setup_of(run, tree, resuming);
  Training training(setup, make_stepper(setup, options.team));

  HeldRun held{folder, std::move(lock), run.info(), since};
  held.info.planned_steps = setup.total_steps;
  if (fs::exists(folder / run_file::metrics)) {
    held.log = read_file(folder / run_file::metrics);
  }
  CheckpointNotes notes;
  if (const auto checkpoint = last_good_checkpoint(run, held.log)) {
    require_reachable_length(run, setup, checkpoint->step, resuming.overrides);
    checkpoint->restore(training);
    held.checkpoint = checkpoint->path;
    notes = checkpoint->notes;
  }
  held.log.resize(notes.log.bytes);
  held.info.train_seconds = notes.train_seconds;
  if (options.interruptible) {
    catch_interrupts();
  }
  reopen_run(held, training.step(), resuming.overrides.empty() ? "" : to_yaml(as_written(tree)),
             options);
  return train_held_run(held, setup, training, options);
}

}  // namespace netkiln
