#include "train/watch.hpp"

#include <fmt/format.h>

namespace netkiln {

WatchedFigure watched_figure(const Setup& setup, std::string name, const std::string& watcher,
                             const Place& place) {
  if (name.starts_with("test.")) {
    throw InputError(
        fmt::format("{} cannot watch '{}': nothing may be chosen by a test metric", watcher, name),
        "watch a validation metric", place);
  }
  if (setup.data.find("validation") == nullptr) {
    throw InputError(watcher + " needs a validation split", "add 'split: {validation: 0.1}'",
                     place);
  }
  if (const std::string prefix = "validation."; name.starts_with(prefix)) {
    name.erase(0, prefix.size());
  }
  std::vector<std::string> known;
  for (const auto& [figure, is_higher_better] : setup.network.higher_is_better()) {
    if (figure == name) {
      return {known.size(), is_higher_better};
    }
    known.push_back(figure);
  }
  throw InputError(
      fmt::format("{} watches '{}', which is not the loss or one of 'metrics'", watcher, name),
      suggest(name, known), place);
}

}  // namespace netkiln
