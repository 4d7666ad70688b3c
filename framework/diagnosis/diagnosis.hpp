#pragma once

#include <string>

namespace netkiln {

/// The likely cause of a run's failure.
struct Diagnosis {
  /// The first layer that went wrong, or empty if none is to blame.
  std::string layer;
  /// What was seen. It names that layer.
  std::string cause;
  std::string remedy;
};

}  // namespace netkiln
