#pragma once

#include <string>
#include <vector>

namespace netkiln {

/// What stands between the labels, if these different cells of a target are lists of labels that
/// come and go independently. Otherwise empty.
std::string sniff_label_separator(const std::vector<std::string>& cells);

}  // namespace netkiln
