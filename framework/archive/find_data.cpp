#include "archive/find_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "archive/kept_data.hpp"
#include "archive/verify.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

InputError changed_data(const fs::path& path) {
  return InputError("the data '" + path.string() + "' has changed since the run",
                    "put the original back, or give the folder that holds it with --data");
}

/// What may be the wanted file under any name, or the wanted folder under its own.
std::vector<fs::path> likely_data(const RecordedFile& wanted, const fs::path& folder) {
  std::error_code failure;
  if (!fs::exists(folder, failure)) {
    throw InputError("--data names '" + folder.string() + "', which does not exist");
  }
  std::vector<fs::path> paths;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         failure);
  for (; entry != fs::recursive_directory_iterator(); entry.increment(failure)) {
    if (entry->path().filename() == fs::path(wanted.path).filename() ||
        (wanted.bytes > 0 && static_cast<Index>(entry->file_size(failure)) == wanted.bytes)) {
      paths.push_back(entry->path());
    }
  }
  std::sort(paths.begin(), paths.end());
  if (wanted.bytes == 0 || !fs::is_directory(folder, failure)) {
    paths.push_back(folder);
  }
  return paths;
}

/// Takes the path if it has the hash.
bool try_data(const fs::path& path, FoundData& found) {
  std::error_code unreadable;
  if (!fs::exists(path, unreadable)) {
    return false;
  }
  const bool same_kind = fs::is_directory(path, unreadable) == (found.wanted.bytes == 0);
  if (same_kind && !file_fault(path, found.wanted.sha256)) {
    found.path = fs::absolute(path);
    return true;
  }
  if (found.changed.empty() && path.filename() == fs::path(found.wanted.path).filename()) {
    found.changed = path;
  }
  return false;
}

}  // namespace

fs::path FoundData::require() const {
  if (path.empty() && !changed.empty()) {
    throw changed_data(changed);
  }
  if (path.empty()) {
    throw InputError(
        fmt::format("the data '{}' is missing (SHA-256 {})", wanted.path, wanted.sha256),
        "give the folder that holds it with --data");
  }
  if (!changed.empty()) {
    warn(fmt::format("'{}' has changed since the run, so '{}' is used", changed.string(),
                     path.string()));
  }
  return path;
}

FoundData find_data(const Run& run, std::size_t position, const fs::path& data_folder) {
  const Provenance& provenance = run.info().provenance;
  FoundData found{provenance.data.at(position)};
  const auto take = [&found](const fs::path& path) { return try_data(path, found); };
  if (take(run.packed_data(position))) {
    return found;
  }
  const bool is_found =
      !data_folder.empty() && std::ranges::any_of(likely_data(found.wanted, data_folder), take);
  if (!is_found && !is_kept_by_run(found.wanted)) {
    take(found.wanted.path);
  }
  return found;
}

void require_recorded_data(const Provenance& provenance, const Experiment& experiment,
                           const PreparedData& data) {
  // A built-in dataset that finds its own files has checked what they hold, compressed or not.
  if (!names_plugin(experiment.dataset) &&
      std::ranges::all_of(data.files, [](const DataFile& file) { return file.option.empty(); })) {
    return;
  }
  for (const DataFile& file : data.files) {
    if (std::ranges::count(provenance.data, file.sha256, &RecordedFile::sha256) == 0) {
      throw changed_data(file.path);
    }
  }
  for (const RecordedFile& file : provenance.data) {
    if (std::ranges::count(data.files, file.sha256, &DataFile::sha256) == 0) {
      FoundData{file}.require();
    }
  }
}

}  // namespace netkiln
