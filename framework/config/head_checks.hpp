#pragma once

#include <array>
#include <netkiln/value.hpp>

#include "config/problems.hpp"

namespace netkiln {

/// The keys of a head that stand at the top level where there is only one.
inline constexpr std::array single_head_keys{
    "loss", "metrics", "positive", "label_separator", "calibrate", "calibration", "threshold"};

/// Checks the heads' names, and gives each metric of a checked tree a name of its own.
void settle_heads(Value& tree, Problems& problems);

/// `loss`, and every head's figures; or none if some part is at fault.
std::vector<std::string> figure_names(const Value& tree);

}  // namespace netkiln
