#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sweep/study.hpp"

namespace netkiln {

/// What a user wants of a table. Each part may be empty.
struct TableChoice {
  /// Names, or lists of them with commas.
  std::vector<std::string> columns = {};
  /// Each `NAME=TEXT`.
  std::vector<std::string> labels = {};
  std::string caption = {};
};

struct StudyColumn {
  /// A `size` is a number that the runs have beside their metrics.
  enum class Kind { setting, count, size, metric };

  Kind kind;
  std::string name;
  std::string heading = name;
  /// For all but a metric, each group's, unless it has none.
  std::vector<std::optional<std::string>> cells = {};
};

/// The chosen columns with their labels, or else the settings that differ, n and `metrics`. The
/// settings come first if none is chosen. Throws InputError for a name that the study lacks.
std::vector<StudyColumn> columns_of(const Study& study, const TableChoice& choice,
                                    const std::vector<std::string>& metrics);

}  // namespace netkiln
