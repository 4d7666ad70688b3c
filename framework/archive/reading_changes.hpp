#pragma once

#include <optional>

#include "archive/run.hpp"
#include "data/prepared_data.hpp"
#include "train/network.hpp"

// The version that made a run may have misread its data. These say how, as a cause for people.

namespace netkiln {

/// If the same files now give other numbers of rows.
std::optional<std::string> change_of_rows(const Run& run, const Experiment& experiment,
                                          const PreparedData& data);

/// A line for each column or target of which the same files now give another encoding.
std::vector<std::string> changes_of_encoding(const Run& run, const Encoding& stored,
                                             const Encoding& fitted);

/// If the same model now gets other figures.
std::optional<std::string> change_of_metrics(const Run& run, const Network& network);

}  // namespace netkiln
