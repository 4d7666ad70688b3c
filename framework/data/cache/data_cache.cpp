#include "data/cache/data_cache.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <netkiln/host.hpp>

#include "config/yaml.hpp"
#include "formats/file_lists.hpp"
#include "formats/parallel_tasks.hpp"
#include "formats/spelling.hpp"
#include "formats/typed/typed_file.hpp"
#include "support/build_id.hpp"
#include "support/cache_parts.hpp"
#include "support/caller.hpp"
#include "support/file_survey.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

constexpr const char* rows_file = "rows";

std::string short_hash(const std::string& text) { return sha256(text).substr(0, 32); }

/// Lets a second process wait for the first one's work. Without a cache, each does its own.
std::optional<FileLock> wait_for_writers(const std::string& entry) {
  try {
    return CachePart::data().hold(entry);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::optional<Conversion> find_conversion(const std::string& key) {
  std::optional<Conversion> found = map_conversion(CachePart::data().folder() / key / rows_file);
  if (found) {
    CachePart::data().use(key);
  }
  return found;
}

/// Puts the mapped copy in the conversion's place, and returns whether it could.
bool keep_conversion(const std::string& key, Conversion& conversion) {
  const CachePart cache = CachePart::data();
  const double bytes = conversion.bytes(false) + conversion.bytes(true);
  if (bytes > cache.limit_bytes) {
    note(fmt::format("the converted data takes {}, so it is not kept; NETKILN_CACHE_GB allows {}",
                     format_bytes(bytes), format_bytes(cache.limit_bytes)));
    return false;
  }
  try {
    const FileLock lock = cache.hold(key);
    cache.shrink_to(cache.limit_bytes - bytes);
    write_conversion(cache.use(key) / rows_file, conversion);
    if (std::optional<Conversion> mapped = find_conversion(key)) {
      conversion = std::move(*mapped);
      return true;
    }
  } catch (const std::runtime_error& error) {
    warn(fmt::format(
        "{}; the data will be converted again next time\n"
        "  make room there, as with 'netkiln cache --clear', or set XDG_CACHE_HOME to another disk",
        error.what()));
  }
  return false;
}

/// Some of a dataset's files.
struct SurveyedFiles {
  std::vector<DataFile> files;
  std::vector<std::shared_ptr<FileSurvey>> surveys = {};
  DataSize size = {};

  /// What `earlier` has too is hashed once for both.
  explicit SurveyedFiles(std::vector<DataFile> listed, const SurveyedFiles* earlier = nullptr)
      : files(std::move(listed)) {
    std::map<std::string, std::shared_ptr<FileSurvey>> known;
    for (std::size_t i = 0; earlier != nullptr && i < earlier->surveys.size(); ++i) {
      known[earlier->surveys[i]->stamp()] = earlier->surveys[i];
    }
    for (const DataFile& file : files) {
      const auto survey = std::make_shared<FileSurvey>(file.path, file.names);
      auto same = known.extract(survey->stamp());
      size +=
          surveys.emplace_back(same && survey->size().files > 0 ? same.mapped() : survey)->size();
    }
  }

  /// One for them all.
  std::string hash(bool may_recall) {
    parallel_tasks(std::ssize(files), [&](Index i) {
      files[i].sha256 = may_recall ? surveys[i]->recalled_sha256() : surveys[i]->sha256();
    });
    std::string hashes;
    for (const DataFile& file : files) {
      hashes += file.sha256;
    }
    return short_hash(hashes);
  }

  std::vector<std::string> paths() const {
    std::vector<std::string> all(files.size());
    std::ranges::transform(files, all.begin(), &DataFile::path);
    return all;
  }
};

/// An entry's name is its outline, which needs no reading, and then the hash of what the options
/// name. So nothing is hashed before it has been read, unless the cache may well have it. The
/// remarks are the named paths, and last the hash of the files that were read.
class DatasetLoader {
 public:
  DatasetLoader(const Choice<Dataset>& dataset, const DataRequest& request)
      : dataset_(dataset), request_(request), named_(named_files(dataset)) {}

  LoadedData load(const Place& split_place, bool uses_cache) {
    const bool may_keep = uses_cache && !named_.files.empty() && !names_plugin(dataset_) &&
                          CachePart::data().is_on() && !came_from_memory();
    const std::string outline = may_keep ? this->outline() : "";
    const std::optional<FileLock> lock =
        may_keep && named_.size.is_large() ? wait_for_writers(outline) : std::nullopt;
    if (may_keep && has_entry_like(outline + '-')) {
      const std::string key = outline + '-' + named_.hash(true);
      std::optional<LoadedData> found = find(key);
      if (!request_.schemas.empty() && !(found && follows_schemas(found->data))) {
        found = find(key + schemas_key());
      }
      if (found) {
        return std::move(*found);
      }
    }
    const FileSurvey::Time start = std::chrono::system_clock::now();
    Conversion made{open_dataset(dataset_, request_, split_place), named_.paths()};
    SurveyedFiles read(files_read(dataset_, made.data), &named_);
    made.remarks.push_back(read.hash(false));
    require_steady(read, start);
    std::string key;
    if (may_keep && is_worth_keeping(made, read)) {
      key = outline + '-' + named_.hash(false) + schemas_key();
      key = keep_conversion(key, made) ? key + made.remarks.back() : "";
      for (const SurveyedFiles* files : {&named_, &read}) {
        std::ranges::for_each(files->surveys, &FileSurvey::remember);
      }
    }
    return {with_registry(std::move(made.data)), std::move(read.files), key};
  }

 private:
  RawData with_registry(RawData data) const {
    for (RawRows* rows : {&data.train, &data.validation, &data.test}) {
      for (Column& column : rows->columns) {
        column.tokens.tokenizer = {column.tokens.tokenizer.value(), dataset_.registry()};
      }
    }
    return data;
  }

  /// Its giver expects no copy to stay. A stored table is also read as fast as an entry is.
  bool came_from_memory() const {
    return (current_caller() != nullptr && current_caller()->gives_data) ||
           std::ranges::any_of(named_.paths(), is_typed_table);
  }

  /// The hashes were taken after the reading, and must be those of what it saw. A whole folder may
  /// also hold results, and a dataset may download the files that it finds by itself.
  static void require_steady(const SurveyedFiles& read, FileSurvey::Time start) {
    for (std::size_t i = 0; i < read.files.size(); ++i) {
      const DataFile& file = read.files[i];
      const bool is_watched = !file.names.empty() ||
                              (!file.option.empty() && std::filesystem::is_regular_file(file.path));
      if (is_watched &&
          (read.surveys[i]->has_changed_since(start) || !read.surveys[i]->still_holds())) {
        throw file_error(file.path, 0, "the data was changed while it was being read",
                         "start again once nothing writes to it");
      }
    }
  }

  /// Another build may read files in another way. A file's ending counts, but not its name.
  std::string outline() const {
    Value options = dataset_.value();
    for (const DataFile& file : named_.files) {
      const std::filesystem::path& path = file.path;
      option_at(options, file.option)->text =
          (path.extension() == ".gz" ? path.stem() : path).extension();
    }
    std::string text =
        fmt::format("{} {} {} {} {} {} {} {} {}", build_id(), to_flow_yaml(options),
                    named_.size.files, named_.size.bytes, request_.needs_targets, request_.group,
                    request_.order, request_.image_roots, request_.readings);
    for (const auto& [name, kind] : request_.targets) {
      text += fmt::format("\n{} {}", name, static_cast<int>(kind));
    }
    return short_hash(text);
  }

  /// Rows that were read by a run's schemas serve no one who would have the files sniffed.
  std::string schemas_key() const {
    std::string all;
    for (const auto& entry : request_.schemas) {
      all += entry.second;
    }
    return all.empty() ? "" : '-' + short_hash(all);
  }

  bool follows_schemas(const RawData& data) const {
    return std::ranges::all_of(request_.schemas, [&data](const auto& entry) {
      return entry.second == (entry.first == data.train.source ? data.train : data.test).schema;
    });
  }

  static bool has_entry_like(const std::string& start) {
    std::error_code absent;
    return std::ranges::any_of(
        std::filesystem::directory_iterator(CachePart::data().folder(), absent),
        [&start](const auto& entry) {
          return entry.path().filename().string().starts_with(start);
        });
  }

  std::optional<LoadedData> find(const std::string& key) const {
    std::optional<Conversion> kept = find_conversion(key);
    if (!kept) {
      return std::nullopt;
    }
    RawData& data = kept->data;
    const std::vector<std::string> paths = named_.paths();
    const std::vector<std::string>& before = kept->remarks;
    // Files that were found beside the named ones must be found again if those have moved.
    if (!std::equal(paths.begin(), paths.end(), before.begin()) && !found_paths(data).empty()) {
      return std::nullopt;
    }
    for (FileList& list : data.file_lists) {
      if (const auto named = std::ranges::find(before, list.folder);
          list.table.empty() && named != before.end()) {
        list.folder = paths.at(named - before.begin());
      }
    }
    SurveyedFiles read(files_read(dataset_, data), &named_);
    try {
      if (read.hash(true) != before.back()) {
        return std::nullopt;
      }
    } catch (const InputError&) {
      return std::nullopt;  // The reader will say which file is missing.
    }
    for (std::size_t i = 0; i < paths.size(); ++i) {
      for (RawRows* rows : {&data.train, &data.validation, &data.test}) {
        replace_every(rows->source, kept->remarks[i], paths[i]);
      }
      for (std::string& line : data.notes) {
        replace_every(line, kept->remarks[i], paths[i]);
      }
    }
    return LoadedData{with_registry(std::move(data)), std::move(read.files), key + before.back()};
  }

  /// Arrays that are mapped from their own files are not copied.
  bool is_worth_keeping(const Conversion& made, const SurveyedFiles& read) const {
    const DataSize size{read.size.files, std::max(read.size.bytes, made.bytes(false))};
    return size.is_large() && made.bytes(false) > made.bytes(true) &&
           std::ranges::all_of(named_.surveys, &FileSurvey::still_holds);
  }

  const Choice<Dataset>& dataset_;
  const DataRequest& request_;
  SurveyedFiles named_;
};

}  // namespace

LoadedData load_dataset(const Choice<Dataset>& dataset, const DataRequest& request,
                        const Place& split_place, bool uses_cache) {
  return DatasetLoader(dataset, request).load(split_place, uses_cache);
}

Conversion derive_once(const LoadedData& loaded, const std::string& settings,
                       const std::function<Conversion()>& derive) {
  if (loaded.key.empty()) {
    return derive();
  }
  const std::string key = "derived-" + short_hash(loaded.key + settings);
  const std::optional<FileLock> lock = wait_for_writers(key + "-writer");
  if (std::optional<Conversion> found = find_conversion(key)) {
    return std::move(*found);
  }
  Conversion made = derive();
  keep_conversion(key, made);
  return made;
}

}  // namespace netkiln
