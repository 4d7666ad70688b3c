#pragma once

#include <array>
#include <functional>
#include <netkiln/dataset.hpp>

#include "formats/pictures/listing.hpp"

namespace netkiln {

/// The training, validation and test pictures, each from the folder that holds its classes'
/// folders. The last two are below the first path unless they have paths of their own, and may have
/// no files. `notes` name what is left out.
std::array<PictureList, 3> find_picture_sets(const std::array<std::string, 3>& paths,
                                             std::vector<std::string>& notes);

/// The same for the files that `list` finds below a folder, each of which is a `noun`.
std::array<PictureList, 3> find_class_sets(
    const std::array<std::string, 3>& paths,
    const std::function<PictureList(const std::filesystem::path&)>& list, const std::string& noun,
    std::vector<std::string>& notes);

/// Gives `data` the sets' files, by their names from the paths that they were found in.
void list_sets_as_read(const std::array<PictureList, 3>& sets,
                       const std::array<std::string, 3>& paths, RawData& data);

}  // namespace netkiln
