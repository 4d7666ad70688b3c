#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <random>

#include "archive/layout.hpp"
#include "archive/partial_start.hpp"
#include "archive/provenance.hpp"
#include "archive/run.hpp"
#include "archive/run_json.hpp"
#include "distributed/team_run.hpp"
#include "runner/run_inputs.hpp"
#include "runner/run_loop.hpp"
#include "support/mapped_file.hpp"
#include "support/shell_word.hpp"
#include "support/temporary_path.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

std::string random_tag() { return fmt::format("{:06x}", std::random_device()() & 0xFFFFFFU); }

/// Such as results/mnist/20250131-120000-5f3a9c, which sorts by time.
fs::path default_run_folder(const RunInfo& info) {
  std::string time = info.provenance.sessions.front().started;
  std::erase_if(time, [](char byte) { return byte == '-' || byte == ':' || byte == 'Z'; });
  std::ranges::replace(time, 'T', '-');
  return fs::path("results") / folder_name_for(info.name) / (time + '-' + random_tag());
}

RunInfo first_run_info(const Setup& setup, const RunOptions& options) {
  RunInfo info;
  info.format = run_format;
  info.name = setup.experiment.name;
  info.planned_steps = setup.total_steps;
  info.steps_per_epoch = setup.steps_per_epoch;
  info.parameters = setup.network.parameter_count();
  const Entries<bool> directions = setup.network.higher_is_better();
  info.higher_is_better = {directions.begin(), directions.end()};
  info.provenance.sessions = {new_session(0, options.command, options.team)};
  record_git_state(options.experiment_file, info.provenance);
  return info;
}

InputError folder_taken(const fs::path& folder) {
  if (is_run_folder(folder)) {
    return InputError(
        "there is a run in '" + folder.string() + "' already",
        "choose another --out, or go on with it: netkiln resume " + shell_word(folder.string()));
  }
  if (FileLock::is_held(folder / run_file::lock)) {
    return InputError("another process is starting a run in '" + folder.string() + "'",
                      "choose another --out");
  }
  return InputError("'" + folder.string() + "' exists and is not an empty folder",
                    "choose another --out");
}

FileLock fill_run_folder(const fs::path& folder, const Setup& setup, const RunOptions& options,
                         RunInfo& info) {
  std::optional<FileLock> lock = FileLock::try_for(folder / run_file::lock);
  if (!lock || !is_empty_or_partial_start(folder)) {
    throw folder_taken(folder);
  }
  try {
    begin_start(folder);
    write_run_inputs(setup, options.passing_data, folder, info);
    const OutputFile empty_log(folder / run_file::metrics, O_CREAT);
    write_run_info(folder, info);
    finish_start(folder);
  } catch (...) {
    undo_start(folder);
    throw;
  }
  return std::move(*lock);
}

/// A new folder is filled under a hidden name first, so one that exists can always be resumed.
FileLock make_run_folder(const fs::path& folder, const Setup& setup, const RunOptions& options,
                         RunInfo& info) {
  if (fs::exists(folder)) {
    require_free_folder(folder);
    return fill_run_folder(folder, setup, options, info);
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(folder) / "").parent_path();
  const TemporaryPath hidden(target.parent_path(), ".netkiln-starting-");
  if (std::error_code failure; !fs::create_directories(hidden.path(), failure)) {
    throw std::runtime_error(
        fmt::format("cannot make the folder '{}': {}", folder.string(), failure.message()));
  }
  FileLock lock = fill_run_folder(hidden.path(), setup, options, info);
  if (std::rename(hidden.path().c_str(), target.c_str()) == 0) {
    return lock;
  }
  if (errno == ENOTEMPTY || errno == EEXIST) {
    throw folder_taken(folder);
  }
  throw std::runtime_error(failure_text("make the folder", folder));
}

}  // namespace

void require_free_folder(const fs::path& folder) {
  std::error_code failure;
  const bool exists = fs::exists(fs::symlink_status(folder, failure));
  if (exists && !is_empty_or_partial_start(folder)) {
    throw folder_taken(folder);
  }
  if (!exists && !folder.empty() && failure != std::errc::no_such_file_or_directory) {
    throw InputError(
        fmt::format("cannot make a run in '{}': {}", folder.string(), failure.message()),
        "choose another --out");
  }
}

RunResult start_run(Setup& setup, const fs::path& folder, const RunOptions& options) {
  const auto since = std::chrono::steady_clock::now();
  require_free_folder(folder);
  Training training(setup, make_stepper(setup, options.team));
  // The encoding was fitted on these bytes, and a `resume` would keep it.
  MappedFile::require_same_bytes();
  RunInfo info = first_run_info(setup, options);
  if (options.interruptible) {
    catch_interrupts();
  }
  const fs::path chosen = folder.empty() ? default_run_folder(info) : folder;
  FileLock lock = make_run_folder(chosen, setup, options, info);
  HeldRun run{chosen, std::move(lock), std::move(info), since};
  return train_held_run(run, setup, training, options);
}

}  // namespace netkiln
