#include "archive/run.hpp"

#include <algorithm>

#include "archive/best_run.hpp"
#include "archive/layout.hpp"
#include "archive/migration.hpp"
#include "archive/partial_start.hpp"
#include "archive/records.hpp"
#include "archive/run_json.hpp"
#include "archive/verify.hpp"
#include "config/vars.hpp"
#include "config/yaml.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

constexpr const char* what_a_run_is = "give a run's folder, or a .tar.gz from 'netkiln pack'";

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

Run::Run(const fs::path& path) : Run(StoredFolder::open(path)) {}

Run::Run(const StoredFolder& stored) : Run(stored, Unchecked()) {
  if (!packed()) {
    return;
  }
  std::vector<Diagnostic> diagnostics;
  for (const std::string& fault : file_faults(folder(), info_)) {
    diagnostics.push_back({"in '" + path().string() + "', " + fault});
  }
  if (!diagnostics.empty()) {
    diagnostics.back().hint = "get the archive again, or pack the run anew";
    throw InputError(std::move(diagnostics));
  }
}

Run::Run(const StoredFolder& stored, Unchecked /*tag*/)
    : stored_(stored.is_sweep() ? run_of_sweep(stored) : stored) {
  if (folder().empty() || !is_run_folder(folder())) {
    std::error_code unreadable;
    const bool exists = fs::exists(folder(), unreadable);
    const bool began = is_empty_or_partial_start(folder()) && !fs::is_empty(folder(), unreadable);
    throw InputError("'" + path().string() + "' is not a run: " +
                         (exists ? "it has no run.json" : "there is no such file or folder"),
                     began ? "if its start was cut off, give the same 'netkiln run' command again"
                           : what_a_run_is);
  }
  info_ = read_run_info(folder(), path());
}

fs::path Run::packed_data(std::size_t position) const {
  std::vector<fs::path> places{folder() / packed_data_path(info_.provenance, position)};
  std::error_code absent;
  if (const fs::path sweep = fs::canonical(folder(), absent).parent_path().parent_path();
      is_sweep_folder(sweep)) {
    const auto [usual, other] = shared_data_paths(info_.provenance, position);
    places.insert(places.end(), {sweep / other, sweep / usual});
  }
  const auto found = std::ranges::find_if(
      places, [&](const fs::path& place) { return fs::exists(place, absent); });
  return found != places.end() ? *found : fs::path();
}

Value Run::config() const {
  Value tree = with_vars_applied(read_yaml(folder() / run_file::config));
  migrate_experiment(*this, tree);
  return tree;
}

std::vector<Record> Run::records() const {
  return parse_records(read_file(folder() / run_file::metrics), path() / run_file::metrics);
}

fs::path Run::verified(const std::string& name) const {
  const auto recorded = info_.files.find(name);
  if (recorded == info_.files.end()) {
    throw InputError("the run '" + path().string() + "' has saved no " + name + ": its status is " +
                         status_name(info_.status),
                     info_.status == RunStatus::running ? "wait for it to end"
                     : info_.status == RunStatus::diverged
                         ? "train again with a lower learning rate"
                         : "finish it with 'netkiln resume'");
  }
  if (const auto fault = file_fault(folder() / name, recorded->second)) {
    throw InputError("'" + (path() / name).string() + "' " + *fault,
                     "put the original back; 'netkiln verify' lists all that differs");
  }
  return folder() / name;
}

}  // namespace netkiln
