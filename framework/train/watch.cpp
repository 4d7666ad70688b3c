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
  if (!setup.data.validation) {
    throw InputError(watcher + " needs a validation split", "add 'split: {validation: 0.1}'",
                     place);
  }
  if (const std::string prefix = "validation."; name.starts_with(prefix)) {
    name.erase(0, prefix.size());
  }
  std::vector<std::string> known{"loss"};
  for (const NamedMetric& metric : setup.network.metrics) {
    if (metric.name == name) {
      return {known.size(), metric.metric->higher_is_better()};
    }
    known.push_back(metric.name);
  }
  if (name != "loss") {
    throw InputError(
        fmt::format("{} watches '{}', which is not the loss or one of 'metrics'", watcher, name),
        suggest(name, known), place);
  }
  return {};
}

}  // namespace netkiln
