#pragma once

#include <netkiln/formats.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// A dataset's checked options after `dataset.OPTION=VALUE` settings from the command line.
Choice<Dataset> with_settings(Value dataset, const std::vector<std::string>& settings,
                              const Registry& registry);

/// The defaults, if the dataset is not a table.
TableOptions table_options(const Choice<Dataset>& dataset);

}  // namespace netkiln
