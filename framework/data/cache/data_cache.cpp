#include "data/cache/data_cache.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "config/yaml.hpp"
#include "data/cache/file_survey.hpp"
#include "formats/parallel_tasks.hpp"
#include "formats/spelling.hpp"
#include "formats/table/table_pictures.hpp"
#include "formats/typed/typed_file.hpp"
#include "support/build_id.hpp"
#include "support/cache_parts.hpp"
#include "support/caller.hpp"
#include "support/hash.hpp"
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
  std::vector<FileSurvey> surveys = {};
  DataSize size = {};

  explicit SurveyedFiles(std::vector<DataFile> listed) : files(std::move(listed)) {
    for (const DataFile& file : files) {
      size += surveys.emplace_back(file.path).size();
    }
  }

  static SurveyedFiles found_by(const RawData& data) {
    std::vector<DataFile> files;
    for (const std::string& path : data.files) {
      files.push_back({"", std::filesystem::absolute(path), ""});
    }
    return SurveyedFiles(files);
  }

  /// One for them all.
  std::string hash() {
    parallel_tasks(std::ssize(files), [this](Index i) {
      files[i].sha256 = files[i].sha256.empty() ? surveys[i].sha256() : files[i].sha256;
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

/// An entry's name is its outline, which needs no reading, and then the hash of the named files. So
/// nothing is hashed before it has been read, unless the cache may well have it. The remarks are
/// the named paths, and last the hash of the files that the dataset found by itself.
class DatasetLoader {
 public:
  DatasetLoader(const Choice<Dataset>& dataset, const DataRequest& request)
      : dataset_(dataset), request_(request), named_(named_files(dataset)) {}

  LoadedData load(const Place& split_place) {
    const bool may_keep = !named_.files.empty() && !names_plugin(dataset_) &&
                          CachePart::data().is_on() && !came_from_memory();
    const std::string outline = may_keep ? this->outline() : "";
    const std::optional<FileLock> lock =
        may_keep && named_.size.is_large() ? wait_for_writers(outline) : std::nullopt;
    if (may_keep && has_entry_like(outline + '-')) {
      std::optional<LoadedData> found = find(outline + '-' + named_.hash());
      if (!request_.schemas.empty() && !(found && follows_schemas(found->data))) {
        found = find(outline + '-' + named_.hash() + schemas_key());
      }
      if (found) {
        return std::move(*found);
      }
    }
    Conversion made{open_dataset(dataset_, request_, split_place), named_.paths()};
    SurveyedFiles others = SurveyedFiles::found_by(made.data);
    const std::string key = outline + '-' + named_.hash() + schemas_key();
    made.remarks.push_back(others.hash());
    const bool is_kept = may_keep && is_worth_keeping(made, others) && keep_conversion(key, made);
    return loaded(std::move(made.data), others, is_kept ? key + made.remarks.back() : "");
  }

 private:
  /// Its giver expects no copy to stay. A stored table is also read as fast as an entry is.
  bool came_from_memory() const {
    return (current_caller() != nullptr && current_caller()->gives_data) ||
           std::ranges::any_of(named_.paths(), is_typed_table);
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
        fmt::format("{} {} {} {} {} {} {}", build_id(), to_flow_yaml(options), named_.size.files,
                    named_.size.bytes, request_.needs_targets, request_.group, request_.order);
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
    SurveyedFiles others = SurveyedFiles::found_by(data);
    // Files that were found beside the named ones must be found again if those have moved.
    if (!others.files.empty() &&
        (!std::equal(paths.begin(), paths.end(), kept->remarks.begin()) ||
         others.size.files < std::ssize(others.files) || others.hash() != kept->remarks.back())) {
      return std::nullopt;
    }
    for (std::size_t i = 0; i < paths.size(); ++i) {
      for (RawRows* rows : {&data.train, &data.validation, &data.test}) {
        replace_every(rows->source, kept->remarks[i], paths[i]);
      }
      for (std::string& line : data.notes) {
        replace_every(line, kept->remarks[i], paths[i]);
      }
    }
    return loaded(std::move(data), others, key + kept->remarks.back());
  }

  /// Arrays that are mapped from their own files are not copied. Nor is what could change unseen.
  bool is_worth_keeping(const Conversion& made, const SurveyedFiles& others) const {
    DataSize size = named_.size;
    size += others.size;
    size.bytes = std::max(size.bytes, made.bytes(false));
    return size.is_large() && made.bytes(false) > made.bytes(true) &&
           !has_unrecorded_pictures(made.data) &&
           std::ranges::all_of(named_.surveys, &FileSurvey::still_holds);
  }

  LoadedData loaded(RawData data, const SurveyedFiles& others, std::string key) const {
    LoadedData result{std::move(data), named_.files, std::move(key)};
    result.files.insert(result.files.end(), others.files.begin(), others.files.end());
    return result;
  }

  const Choice<Dataset>& dataset_;
  const DataRequest& request_;
  SurveyedFiles named_;
};

}  // namespace

LoadedData load_dataset(const Choice<Dataset>& dataset, const DataRequest& request,
                        const Place& split_place) {
  return DatasetLoader(dataset, request).load(split_place);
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
