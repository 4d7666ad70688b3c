#pragma once

#include <functional>

#include "data/cache/conversion.hpp"
#include "data/loading.hpp"

namespace netkiln {

struct LoadedData {
  RawData data;
  std::vector<DataFile> files;
  /// Stands for these rows in the cache. Empty if they are not there.
  std::string key = {};
};

/// As `open_dataset`, with the hashes of its files. What a built-in dataset makes of large files is
/// kept in the cache, under their content and its options, and mapped from there.
LoadedData load_dataset(const Choice<Dataset>& dataset, const DataRequest& request,
                        const Place& split_place, bool uses_cache = true);

/// For more work on loaded rows, which depends on them and on `settings` alone. It is kept if they
/// are.
Conversion derive_once(const LoadedData& loaded, const std::string& settings,
                       const std::function<Conversion()>& derive);

}  // namespace netkiln
