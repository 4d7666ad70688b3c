#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "formats/sniff/label_separator.hpp"
#include "formats/spelling.hpp"
#include "init/draft.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index few_values = 12;
constexpr Index most_coded_classes = 1000;
constexpr Index most_pixel_classes = 64;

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

/// The targets of all the rows, one row after another.
std::vector<double> target_values(const std::vector<const Column*>& columns, Index rows) {
  constexpr Index most_looked_at = 4'000'000;
  std::vector<double> values;
  for (Index row = 0; row < rows && std::ssize(values) < most_looked_at; ++row) {
    for (const Column* column : columns) {
      for (Index i = 0, size = column->shape.size(); i < size; ++i) {
        values.push_back(column->cells.at(row, i));
      }
    }
  }
  return values;
}

Task task_of_wide_targets(const std::vector<double>& values, Index width) {
  if (std::ranges::count(values, 1) + std::ranges::count(values, 0) < std::ssize(values)) {
    return Task::numbers;
  }
  for (auto row = values.begin(); row != values.end(); row += width) {
    if (std::count(row, row + width, 1) != 1) {
      return Task::tags;
    }
  }
  return Task::classes;
}

bool is_whole(const std::pair<const double, Index>& count) {
  return count.first == std::floor(count.first);
}

/// Most of them start with one of the others and end with another, yet no one mark divides them.
bool seem_to_be_lists(const std::vector<std::string>& cells) {
  const std::set<std::string_view> all(cells.begin(), cells.end());
  const auto lists = std::ranges::count_if(cells, [&all](std::string_view cell) {
    bool starts = false;
    bool ends = false;
    for (std::size_t at = 0; (at = cell.find_first_of(" ,;|/\n", at)) != cell.npos; ++at) {
      starts = starts || all.contains(cell.substr(0, at));
      ends = ends || (starts && all.contains(cell.substr(at + 1)));
    }
    return ends;
  });
  return lists > 4 && 2 * lists > std::ssize(cells);
}

}  // namespace

DraftTarget choose_task(const std::vector<const Column*>& columns, const RawRows& rows,
                        const InitRequest& request) {
  const Column& first = *columns[0];
  const Index width = first.shape.size() * std::ssize(columns);
  const std::vector<double> values = target_values(columns, rows.count);
  std::map<double, Index> counts;
  for (const double value : values) {
    if (!std::isnan(value) && std::ssize(counts) <= most_coded_classes) {
      ++counts[value];
    }
  }
  const std::string target =
      first.name.empty() ? "the target" : "the target " + in_quotes(first.name);
  if (counts.size() < 2) {
    throw file_error(rows.source, 0, target + " has fewer than two different values",
                     "choose another target");
  }
  DraftTarget draft{.values = std::max(std::ssize(counts), width),
                    .is_picture = first.shape.rank() > 1};
  std::string found = std::ssize(counts) > most_coded_classes
                          ? "many different numbers"
                          : counted(std::ssize(counts), "different number");
  if (draft.is_picture) {
    draft.task = std::ssize(counts) <= most_pixel_classes && std::ranges::all_of(counts, is_whole)
                     ? Task::classes
                     : Task::numbers;
    draft.values = std::ssize(counts);
    found += " in rows of " + first.shape.text();
  } else if (width > 1) {
    draft.task = task_of_wide_targets(values, width);
    found = counted(width, "value") + " a row";
  } else if (request.task.empty() &&
             !(draft.label_separator = sniff_label_separator(first.texts)).empty()) {
    std::set<std::string> labels;
    for (const std::string& cell : first.texts) {
      const std::vector<std::string> own = ListSpelling{draft.label_separator}.split(cell);
      labels.insert(own.begin(), own.end());
    }
    draft.task = Task::tags;
    draft.values = std::ssize(labels);
    found = "lists of the labels " + some_of({labels.begin(), labels.end()}, 3);
  } else if (!first.texts.empty()) {
    found = "the labels " + some_of(first.texts, 3);
    if (request.task == "numbers" ||
        (first.texts.size() > 20 && 2 * std::ssize(first.texts) > rows.count)) {
      throw file_error(
          rows.source, 0,
          fmt::format("{} is not a column of numbers, nor of a few classes: it has {}", target,
                      found),
          "choose another target, or list the words among its numbers in dataset.missing");
    }
  } else {
    draft.task = look_like_classes(counts, rows.count, first.name) ? Task::classes : Task::numbers;
  }
  if (request.task == "classes" || request.task == "numbers") {
    draft.task = request.task == "classes" ? Task::classes : Task::numbers;
  }
  constexpr std::array readings{"classes", "a quantity", "independent yes-or-no answers"};
  draft.reason = fmt::format("{} has {}, read as {}", target, found,
                             readings.at(static_cast<std::size_t>(draft.task)));
  if (request.task.empty() && draft.task == Task::classes && seem_to_be_lists(first.texts)) {
    draft.reason +=
        ". If they are lists, write them all with one mark, such as |, between their "
        "labels: a line break or a mix of marks does not divide them";
  }
  return draft;
}

}  // namespace netkiln
