#include "runner/reproduce.hpp"

#include <algorithm>

#include "archive/bases.hpp"
#include "archive/find_data.hpp"
#include "archive/kept_data.hpp"
#include "archive/layout.hpp"
#include "archive/reading_changes.hpp"
#include "archive/restore.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

/// The second run keeps a copy of what the first did. Other data that was unpacked from an archive
/// will be gone, so its path is not worth recording.
RunOptions with_data_as_recorded(const Run& run, std::vector<DataFile>& files, RunOptions options) {
  const std::vector<RecordedFile>& data = run.info().provenance.data;
  for (DataFile& file : files) {
    const auto recorded = std::ranges::find(data, file.sha256, &RecordedFile::sha256);
    if (recorded != data.end() && is_kept_by_run(*recorded)) {
      options.passing_data.push_back(file.path);
    } else if (recorded != data.end() && run.packed()) {
      file.path = recorded->path;
    }
  }
  return options;
}

bool has_all_data(const Run& run, const std::filesystem::path& data_folder) {
  const std::size_t count = run.info().provenance.data.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (find_data(run, i, data_folder).path.empty()) {
      return false;
    }
  }
  return count > 0;
}

}  // namespace

std::optional<Reproduction> reproduce_run(const Run& run, const ReproduceOptions& reproducing,
                                          const RunOptions& options) {
  const RunInfo& info = run.info();
  const bool ended = info.status == RunStatus::completed || info.status == RunStatus::diverged ||
                     options.pause_at == info.steps;
  if (!ended || !info.files.contains(run_file::metrics)) {
    throw InputError("the run '" + run.path().string() +
                         "' has no result to reproduce: its status is " + status_name(info.status),
                     "finish it with 'netkiln resume'");
  }
  if (info.status != RunStatus::diverged) {
    run.verified(run_file::model);
  }
  // A damaged log should be reported before the training, not after it.
  run.records();
  require_free_folder(reproducing.out);
  const Experiment experiment = run_experiment(run, reproducing.loading);
  find_bases(run, "batch");
  PreparedData data;
  try {
    data = refitted_run_data(run, experiment, reproducing.data_folder);
  } catch (const InputError& refusal) {
    if (!has_all_data(run, reproducing.data_folder)) {
      throw;
    }
    return Reproduction{
        Verdict::different,
        {"the data that the run took is now refused: " + refusal.diagnostics()[0].message}};
  }
  std::vector<std::string> misread = changes_of_encoding(run, run_encoding(run), data.encoding);
  if (const std::optional<std::string> change = change_of_rows(run, experiment, data)) {
    misread = {*change};
  }
  Setup setup = set_up(experiment, std::move(data));
  if (const std::optional<std::string> change = change_of_metrics(run, setup.network)) {
    misread.push_back(*change);
  }
  const RunOptions keeping = with_data_as_recorded(run, setup.data.files, options);

  const TemporaryFolder scratch;
  const RunResult again =
      start_run(setup, reproducing.out.empty() ? scratch.path() : reproducing.out, keeping);
  if (again.info.status == RunStatus::interrupted && again.exit_status != 0) {
    return std::nullopt;
  }
  Reproduction result = judge_reproduction(run, Run(again.folder));
  for (const std::string& file : reproducing.loading.replacements) {
    result.findings.insert(result.findings.begin(), file + " took the place of the run's plugin");
  }
  if (!misread.empty()) {
    std::erase_if(result.findings,
                  [](const std::string& finding) { return finding.starts_with("another CPU"); });
    std::ranges::copy(std::span(misread).first(std::min<std::size_t>(misread.size(), 5)),
                      std::back_inserter(result.findings));
    result.verdict = Verdict::different;
  }
  return result;
}

}  // namespace netkiln
