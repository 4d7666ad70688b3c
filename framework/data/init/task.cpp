#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/init/draft.hpp"
#include "formats/messages.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

constexpr Index few_values = 12;
constexpr Index most_coded_classes = 1000;

/// Whole numbers are classes if they are few, or are named so, or count up from 0 or 1 with about
/// as many rows each: a count or a rating thins out towards its ends.
bool look_like_classes(const std::map<double, Index>& counts, Index rows, const std::string& name) {
  const Index values = std::ssize(counts);
  if (values == 2) {
    return true;
  }
  if (values > most_coded_classes || 3 * values > rows ||
      std::ranges::any_of(counts,
                          [](const auto& each) { return each.first != std::floor(each.first); })) {
    return false;
  }
  const double first = counts.begin()->first;
  const bool is_even = std::ranges::all_of(counts, [&](const auto& each) {
    return 2 * each.second * values >= rows && each.second >= 5;
  });
  const bool counts_up = (first == 0 || first == 1) &&
                         counts.rbegin()->first - first + 1 == static_cast<double>(values);
  const std::string key = name_key(name);
  return values <= few_values || (is_even && counts_up) || key.ends_with("class") ||
         key.ends_with("label") || key.ends_with("category");
}

Task task_of_wide_targets(const Examples& examples) {
  const Index ones = std::ranges::count(examples.targets, 1);
  if (ones + std::ranges::count(examples.targets, 0) < std::ssize(examples.targets)) {
    return Task::numbers;
  }
  for (auto row = examples.targets.begin(); row != examples.targets.end();
       row += examples.target_width) {
    if (std::count(row, row + examples.target_width, 1) != 1) {
      return Task::tags;
    }
  }
  return Task::classes;
}

}  // namespace

void choose_task(const Examples& examples, const InitRequest& request, Draft& draft) {
  const std::string name = examples.target_names.empty() ? "" : examples.target_names[0];
  std::map<double, Index> counts;
  for (const double target : examples.targets) {
    if (!std::isnan(target) && std::ssize(counts) <= most_coded_classes) {
      ++counts[target];
    }
  }
  if (counts.size() < 2) {
    throw file_error(examples.source, 0, "the target has fewer than two different values",
                     "choose another target");
  }
  std::string found = std::ssize(counts) > most_coded_classes
                          ? "many different numbers"
                          : counted(std::ssize(counts), "different number");
  if (examples.target_width > 1) {
    draft.task = task_of_wide_targets(examples);
    found = counted(examples.target_width, "value") + " a row";
  } else if (!examples.labels.empty()) {
    found = "the labels " + some_of(examples.labels, 3);
    if (request.task == "numbers" ||
        (examples.labels.size() > 20 && 2 * std::ssize(examples.labels) > examples.rows())) {
      throw file_error(
          examples.source, 0,
          fmt::format("the target is not a column of numbers, nor of a few classes: it has {}",
                      found),
          "choose another target, or list the words among its numbers in dataset.missing");
    }
  } else {
    draft.task = look_like_classes(counts, examples.rows(), name) ? Task::classes : Task::numbers;
  }
  draft.target_values = std::max(std::ssize(counts), examples.target_width);
  if (!request.task.empty()) {
    draft.task = request.task == "classes" ? Task::classes : Task::numbers;
  }
  constexpr std::array readings{"classes", "a quantity", "independent yes-or-no answers"};
  draft.task_reason =
      fmt::format("the target{} has {}, read as {}", name.empty() ? "" : ' ' + in_quotes(name),
                  found, readings.at(static_cast<std::size_t>(draft.task)));
}

}  // namespace netkiln
