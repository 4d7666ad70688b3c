#pragma once

#include <string>
#include <tuple>

#include "archive/run_info.hpp"
#include "archive/stored_folder.hpp"

namespace netkiln {

/// Larger for the better run, by a metric such as "validation.loss", which may be empty.
std::tuple<bool, bool, double> run_merit(const RunInfo& info, const std::string& metric);

/// The run that a sweep stands for, by its sweep.json: the best run of the best setting, or that
/// one's refit if it `takes_refit`. It says which. Throws InputError if there is none.
StoredFolder run_of_sweep(const StoredFolder& sweep, bool takes_refit = true);

}  // namespace netkiln
