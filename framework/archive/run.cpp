#include "archive/run.hpp"

#include "archive/layout.hpp"
#include "archive/migration.hpp"
#include "archive/partial_start.hpp"
#include "archive/records.hpp"
#include "archive/run_json.hpp"
#include "archive/tarball.hpp"
#include "archive/verify.hpp"
#include "config/yaml.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

constexpr const char* what_a_run_is = "give a run's folder, or a .tar.gz from 'netkiln pack'";

/// The folder itself, or the one folder in it.
fs::path unpacked_run_folder(const fs::path& folder, const fs::path& archive) {
  std::vector<fs::path> runs;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (is_run_folder(entry.path())) {
      runs.push_back(entry.path());
    }
  }
  if (!is_run_folder(folder) && runs.size() != 1) {
    throw InputError(
        "'" + archive.string() + "' holds " + (runs.empty() ? "no run" : "several runs"),
        what_a_run_is);
  }
  return is_run_folder(folder) ? folder : runs.front();
}

RunInfo read_run_info(const fs::path& folder, const fs::path& shown) {
  // Looking before and after, a run that ends or starts meanwhile is not taken for a killed one.
  const bool was_held = FileLock::is_held(folder / run_file::lock);
  RunInfo info = parse_run_info(read_file(folder / run_file::info), shown / run_file::info);
  if (info.status == RunStatus::running && !was_held &&
      !FileLock::is_held(folder / run_file::lock)) {
    info.status = RunStatus::interrupted;
  }
  const std::string next = std::exchange(info.next_config, {});
  if (!next.empty() && next == sha256_of_path(folder / run_file::config)) {
    info.files[run_file::config] = next;
  }
  return info;
}

}  // namespace

bool is_run_folder(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path / run_file::info, unreadable);
}

Run::Run(const fs::path& path) : Run(path, Unchecked()) {
  if (!packed()) {
    return;
  }
  std::vector<Diagnostic> diagnostics;
  for (const std::string& fault : file_faults(folder_, info_)) {
    diagnostics.push_back({"in '" + path.string() + "', " + fault});
  }
  if (!diagnostics.empty()) {
    diagnostics.back().hint = "get the archive again, or pack the run anew";
    throw InputError(std::move(diagnostics));
  }
}

Run::Run(const fs::path& path, Unchecked /*tag*/) : path_(path), folder_(path) {
  std::error_code unreadable;
  if (fs::is_regular_file(path, unreadable)) {
    unpacked_ = std::make_shared<const TemporaryFolder>();
    unpack_tarball(path, unpacked_->path());
    folder_ = unpacked_run_folder(unpacked_->path(), path);
  } else if (path.empty() || !is_run_folder(path)) {
    const bool exists = fs::exists(path, unreadable);
    const bool began = is_empty_or_partial_start(path) && !fs::is_empty(path, unreadable);
    throw InputError("'" + path.string() + "' is not a run: " +
                         (exists ? "it has no run.json" : "there is no such file or folder"),
                     began ? "if its start was cut off, give the same 'netkiln run' command again"
                           : what_a_run_is);
  }
  info_ = read_run_info(folder_, path);
}

Value Run::config() const {
  Value tree = read_yaml(folder_ / run_file::config);
  migrate_experiment(*this, tree);
  return tree;
}

std::vector<Record> Run::records() const {
  return parse_records(read_file(folder_ / run_file::metrics), path_ / run_file::metrics);
}

fs::path Run::verified(const std::string& name) const {
  const auto recorded = info_.files.find(name);
  if (recorded == info_.files.end()) {
    throw InputError("the run '" + path_.string() + "' has saved no " + name + ": its status is " +
                         status_name(info_.status),
                     info_.status == RunStatus::running ? "wait for it to end"
                     : info_.status == RunStatus::diverged
                         ? "train again with a lower learning rate"
                         : "finish it with 'netkiln resume'");
  }
  if (const auto fault = file_fault(folder_ / name, recorded->second)) {
    throw InputError("'" + (path_ / name).string() + "' " + *fault,
                     "put the original back; 'netkiln verify' lists all that differs");
  }
  return folder_ / name;
}

}  // namespace netkiln
