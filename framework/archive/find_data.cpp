#include "archive/find_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>
#include <set>

#include "archive/kept_data.hpp"
#include "archive/layout.hpp"
#include "archive/restore.hpp"
#include "archive/verify.hpp"
#include "config/load.hpp"
#include "loader/open_experiment.hpp"
#include "support/hash.hpp"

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

/// The folders in which a run's images or texts may lie, the likeliest first.
std::vector<fs::path> likely_folders(const Run& run, std::size_t position,
                                     const fs::path& data_folder) {
  const std::vector<RecordedFile>& all = run.info().provenance.data;
  const RecordedFile& wanted = all[position];
  std::vector<fs::path> folders{run.packed_data(position)};
  if (const auto table = std::ranges::find(all, wanted.table, &RecordedFile::option);
      !wanted.table.empty() && table != all.end()) {
    folders.push_back(find_data(run, table - all.begin(), data_folder).path.parent_path());
  }
  if (!data_folder.empty()) {
    std::ranges::copy(likely_data(wanted, data_folder), std::back_inserter(folders));
  }
  folders.emplace_back(wanted.path);
  std::set<fs::path> seen;
  std::erase_if(folders, [&seen](const fs::path& folder) {
    std::error_code absent;
    return !fs::is_directory(folder, absent) || !seen.insert(fs::canonical(folder, absent)).second;
  });
  return folders;
}

/// The run's dataset, with all its files but one where they seem to be now.
class FolderReader {
 public:
  FolderReader(const Run& run, std::size_t position, const fs::path& data_folder)
      : wanted_(run.info().provenance.data[position]), config_(run.config()) {
    const std::vector<RecordedFile>& all = run.info().provenance.data;
    const DataRecord record = run_record(run);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const std::vector<fs::path> places = all[i].files > 0
                                               ? likely_folders(run, i, data_folder)
                                               : std::vector{find_data(run, i, data_folder).path};
      if (i != position && !places.empty() && !places[0].empty()) {
        point_at(all[i], places[0], *config_.find("dataset"), image_roots_);
      }
      for (const auto& [hash, schema] : record.schemas) {
        if (hash == all[i].sha256 && !places.empty()) {
          schemas_.emplace_back(places[0], schema);
        }
      }
    }
  }

  /// What it would read from `folder`. Empty if it finds nothing there, or cannot read its table.
  FileSet files_in(const fs::path& folder, bool needs_targets) const {
    try {
      const std::shared_ptr<const Registry> registry = open_registry({});
      const auto split = check_section<SplitSection>(*config_.find("split"), *registry);
      DataRequest request{.group = split.group,
                          .order = split.by,
                          .needs_targets = needs_targets,
                          .image_roots = image_roots_,
                          .only_lists_files = true,
                          .schemas = schemas_};
      Value moved = *config_.find("dataset");
      point_at(wanted_, folder, moved, request.image_roots);
      const Choice<Dataset> dataset(check_component(moved, Kind::dataset, *registry), *registry);
      for (const DataFile& file : files_read(dataset, dataset.make()->open(request))) {
        if (file.option == wanted_.option && file.table == wanted_.table) {
          return file_set(file.path, file.names);
        }
      }
    } catch (const InputError&) {
      return {};
    }
    return {};
  }

 private:
  const RecordedFile& wanted_;
  Value config_;
  Entries<std::string> image_roots_;
  Entries<std::string> schemas_;
};

/// A run does not record which files it read from a folder, so its dataset is asked again.
FoundData find_files_read(const Run& run, std::size_t position, const fs::path& data_folder) {
  FoundData found{run.info().provenance.data[position]};
  if (const fs::path packed = run.packed_data(position);
      !packed.empty() && !file_fault(packed, found.wanted.sha256)) {
    return {.wanted = found.wanted, .path = fs::absolute(packed), .files = file_set(packed)};
  }
  const FolderReader reader(run, position, data_folder);
  const auto is_there = [](const auto& file) { return fs::is_regular_file(file.second); };
  for (const fs::path& folder : likely_folders(run, position, data_folder)) {
    // Only the run's losses could tell which it asked for, and they may be plugins.
    for (const bool needs_targets : {true, false}) {
      FileSet files = reader.files_in(fs::absolute(folder), needs_targets);
      if (std::ranges::all_of(files, is_there) && sha256_of_files(files) == found.wanted.sha256) {
        return {found.wanted, fs::absolute(folder), found.changed, std::move(files)};
      }
      if (found.changed.empty() && !files.empty() && folder != data_folder) {
        found.changed = folder;
      }
    }
  }
  return found;
}

/// Runs before format 3 recorded whole folders, which `find_data` checks, and single images.
void require_recorded_images(const Provenance& provenance, const DataFile& folder) {
  std::multimap<fs::path, std::string> hashes;
  for (const RecordedFile& file : provenance.data) {
    if (file.option.empty() && file.bytes > 0) {
      hashes.emplace(fs::path(file.path).filename(), file.sha256);
    }
  }
  for (const fs::path name : folder.names) {
    const auto [first, last] = hashes.equal_range(name.filename());
    if (first == last || (stays_inside(name) && name.has_parent_path())) {
      continue;
    }
    const std::string hash = sha256_of_path(folder.path / name);
    if (std::none_of(first, last, [&hash](const auto& entry) { return entry.second == hash; })) {
      throw changed_data(folder.path / name);
    }
  }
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
  if (found.wanted.files > 0) {
    return find_files_read(run, position, data_folder);
  }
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

bool point_at(const RecordedFile& recorded, const fs::path& path, Value& dataset,
              Entries<std::string>& image_roots) {
  if (Value* option = option_at(dataset, recorded.option)) {
    option->text = path;
    return true;
  }
  if (const Value* table = option_at(dataset, recorded.table)) {
    image_roots.emplace_back(table->text, path);
    return true;
  }
  return false;
}

void require_recorded_data(const Provenance& provenance, const Experiment& experiment,
                           const PreparedData& data) {
  // A built-in dataset that finds its own files has checked what they hold, compressed or not.
  if (!names_plugin(experiment.dataset) &&
      std::ranges::all_of(data.files, [](const DataFile& file) { return file.option.empty(); })) {
    return;
  }
  const bool has_whole_folders =
      std::ranges::any_of(data.files, [](const DataFile& file) { return !file.names.empty(); }) &&
      std::ranges::all_of(provenance.data,
                          [](const RecordedFile& file) { return file.files == 0; });
  for (const DataFile& file : data.files) {
    if (has_whole_folders && !file.names.empty()) {
      require_recorded_images(provenance, file);
    } else if (std::ranges::count(provenance.data, file.sha256, &RecordedFile::sha256) == 0) {
      throw changed_data(file.path);
    }
  }
  for (const RecordedFile& file : provenance.data) {
    if (!has_whole_folders && std::ranges::count(data.files, file.sha256, &DataFile::sha256) == 0) {
      FoundData{file}.require();
    }
  }
}

}  // namespace netkiln
