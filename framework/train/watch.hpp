#pragma once

#include <string>

#include "train/setup.hpp"

namespace netkiln {

/// A validation figure that something is decided by.
struct WatchedFigure {
  /// Its position among a Measurement's values.
  std::size_t position = 0;
  bool higher_is_better = false;
};

/// Throws InputError, which names `watcher`, unless the setup can measure the figure `name`.
/// One whose values are given needs no validation split.
WatchedFigure watched_figure(const Setup& setup, std::string name, const std::string& watcher,
                             const Place& place, bool is_given = false);

}  // namespace netkiln
