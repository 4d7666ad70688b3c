#pragma once

#include "data/cache/data_cache.hpp"
#include "data/prepared_data.hpp"

namespace netkiln {

/// What prepare_data does for a text or a series, once that is read.
PreparedData prepare_windows(const Experiment& experiment, const DataOptions& options,
                             LoadedData loaded);

/// New rows of a text or a series, which for a text become its tokens. Without targets, the split
/// asks what follows each token, or the end of each series. Adds to `warnings`.
std::shared_ptr<const Split> new_windows(RowSet& set, const Encoding& encoding, bool with_targets,
                                         std::vector<std::string>& warnings);

}  // namespace netkiln
