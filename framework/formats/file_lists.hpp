#pragma once

#include <netkiln/dataset.hpp>

namespace netkiln {

/// Adds files to the list that `data` has for their folder and table.
void list_as_read(RawData& data, FileList more);

/// The files that were read and that no option names, where a FileList cannot be kept. A folder
/// below a table's own stands for the images in it.
std::vector<std::string> found_paths(const RawData& data);

}  // namespace netkiln
