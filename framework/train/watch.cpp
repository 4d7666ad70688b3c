#include "train/watch.hpp"

#include <fmt/format.h>

#include "train/head_checks.hpp"

namespace netkiln {
namespace {

void require_measurable(const Setup& setup, const std::string& figure, const std::string& watcher,
                        const Place& place) {
  const std::vector<Head>& heads = setup.network.heads;
  for (Index head = 0; head < std::ssize(heads); ++head) {
    if (figure.starts_with(heads[head].name() + '.') &&
        !has_some_target(heads[head], head, *setup.data.find("validation"))) {
      throw InputError(fmt::format("{} watches '{}', but no validation row has that head's target",
                                   watcher, figure),
                       "watch another figure, or hold out other rows", place);
    }
  }
}

}  // namespace

WatchedFigure watched_figure(const Setup& setup, std::string name, const std::string& watcher,
                             const Place& place, bool is_given) {
  if (name.starts_with("test.")) {
    throw InputError(
        fmt::format("{} cannot watch '{}': nothing may be chosen by a test metric", watcher, name),
        "watch a validation metric", place);
  }
  if (!is_given && setup.data.find("validation") == nullptr) {
    throw InputError(watcher + " needs a validation split", "add 'split: {validation: 0.1}'",
                     place);
  }
  if (const std::string prefix = "validation."; name.starts_with(prefix)) {
    name.erase(0, prefix.size());
  }
  std::vector<std::string> known;
  for (const auto& [figure, is_higher_better] : setup.network.higher_is_better()) {
    if (figure == name) {
      require_measurable(setup, name, watcher, place);
      return {known.size(), is_higher_better};
    }
    known.push_back(figure);
  }
  throw InputError(
      fmt::format("{} watches '{}', which is not the loss or one of 'metrics'", watcher, name),
      suggest(name, known), place);
}

}  // namespace netkiln
