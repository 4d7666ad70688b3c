#pragma once

#include <filesystem>

#include "data/targets.hpp"

namespace netkiln {

/// A file or folder that the data came from.
struct DataFile {
  /// The dataset's option that names it; empty for a file that the dataset finds by itself.
  std::string option;
  std::filesystem::path path;
  /// From sha256_of_path, or with `names` from sha256_of_files.
  std::string sha256;
  /// If there are any, only these files count, from the folder `path`.
  std::vector<std::string> names = {};
  /// For images that are found from their table's folder, the option that names the table.
  std::string table = {};
};

/// Opens a dataset, shows its mistakes at their options, and checks that its sets are alike.
RawData open_dataset(const Choice<Dataset>& dataset, const DataRequest& request,
                     const Place& split_place = {});

/// Those that its options name, without their hashes.
std::vector<DataFile> named_files(const Choice<Dataset>& dataset);
/// Those that it has read to make `data`, without their hashes.
std::vector<DataFile> files_read(const Choice<Dataset>& dataset, const RawData& data);
/// Whether a user's plugin has a part in making its rows.
bool names_plugin(const Choice<Dataset>& dataset);

/// How a dataset is to read these targets.
Entries<TargetKind> target_kinds(const std::vector<TargetEncoding>& targets);

/// The dataset's sets, each with a column for each of the targets.
RowSets with_targets(const RawData& data, const std::vector<TargetEncoding>& targets);

/// The value at a path such as "test_path" or "parts.0", or null.
Value* option_at(Value& node, const std::string& path);

}  // namespace netkiln
