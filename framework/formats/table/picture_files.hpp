#pragma once

#include <filesystem>
#include <netkiln/columns.hpp>
#include <optional>

#include "formats/pictures/listing.hpp"

namespace netkiln {

/// The files that a column's texts name, in the texts' order and from their root. The names start
/// from the first of `roots` that has such files, or from a folder directly in it, and may lack
/// their ending. Nothing if there is no such folder. Throws InputError if there are several, and
/// none is named after the table or the column.
std::optional<PictureList> find_named_pictures(const Column& names, const std::string& table,
                                               const std::vector<std::filesystem::path>& roots);

/// The folder that holds a file, which is never the empty path.
std::filesystem::path folder_of_table(const std::string& table);

}  // namespace netkiln
