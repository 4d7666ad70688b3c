#pragma once

#include <netkiln/formats.hpp>

namespace netkiln {

/// How a trained model takes pictures.
struct PictureRequest {
  /// Height × width × 1 or 3.
  Shape shape;
  PictureLevels levels = {};
  /// Whether each picture must be in the folder of its class, and the classes that are known.
  bool labelled = false;
  std::vector<std::string> classes = {};
};

/// One picture, or all that are below a folder, each with its path as its id. `warnings` tell of
/// what is left out. That includes damaged pictures, unless all are or labels are wanted: a figure
/// must be of all the rows.
Examples read_pictures(const std::string& path, const PictureRequest& request,
                       std::vector<std::string>& warnings);

}  // namespace netkiln
