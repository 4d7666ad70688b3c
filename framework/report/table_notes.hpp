#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sweep/study.hpp"

namespace netkiln {

/// The different warnings of a study's runs. Those that only some runs have are numbered.
class StudyWarnings {
 public:
  /// With `names_rows`, a sentence says whose it is, for a table that may not show every row.
  explicit StudyWarnings(const Study& study, bool names_rows = false);

  /// Such as "[1], [2] in 1 of 3": the numbered ones that the group's runs have.
  std::string marks(const Group& group) const;
  /// With a `group`, only those that it has.
  std::vector<std::string> sentences(const Group* group = nullptr) const;

 private:
  std::vector<std::string> shared_;
  std::vector<std::string> numbered_;
  /// For each of those, words such as " for the settings in rows 3 and 7 to 9".
  std::vector<std::string> holders_;
};

/// Whether a figure, such as "loss", has other units in the study's completed refit than in its
/// best run, as the target's scale was fitted again.
bool is_rescaled_in_refit(const Study& study, const std::string& figure);

/// Sentences that say how a table's rows were ranked and tested, what its baseline is, and how
/// its refit did. `runs` is every group's n, where no column shows it. `headings` has other words
/// for metrics.
std::vector<std::string> table_notes(const Study& study, std::optional<Index> runs,
                                     const std::map<std::string, std::string>& headings = {});

}  // namespace netkiln
