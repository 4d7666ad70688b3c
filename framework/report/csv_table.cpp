#include "report/csv_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/tree.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

std::string csv_number(const std::optional<double>& number) {
  return number && !std::isnan(*number) ? fmt::format("{}", *number) : "";
}

void add_summary(const Group& group, const StudyColumn& column, Entries<std::string>& row) {
  const auto entry = group.metrics.find(column.name);
  static const SampleSummary none{0, NAN};
  const SampleSummary& sample = entry != group.metrics.end() ? entry->second : none;
  row.emplace_back(column.heading + ".mean", csv_number(sample.mean));
  row.emplace_back(column.heading + ".std", csv_number(sample.deviation));
  row.emplace_back(column.heading + ".n", std::to_string(sample.count));
}

/// Each cell with its heading. `baselines` are the columns for which some group has one.
Entries<std::string> csv_row(const Study& study, std::size_t position,
                             const std::vector<StudyColumn>& columns,
                             const std::vector<StudyColumn>& baselines) {
  const Group& group = study.groups[position];
  Entries<std::string> row;
  for (const StudyColumn& column : columns) {
    if (column.kind == StudyColumn::Kind::metric) {
      add_summary(group, column, row);
    } else if (column.kind != StudyColumn::Kind::count) {
      row.emplace_back(column.heading, column.cells[position].value_or(""));
    }
  }
  std::map<std::string, Index> counts = group.statuses();
  const auto add_counts = [&](std::initializer_list<const char*> statuses) {
    for (const char* status : statuses) {
      row.emplace_back(status, std::to_string(counts[status]));
    }
  };
  add_counts({"completed", "diverged", "failed", "interrupted", "running", "pending", "altered"});
  row.emplace_back("p_value", csv_number(group.p_value));
  row.emplace_back("tied_with_best", group.tied() ? "true" : "false");
  for (const StudyColumn& column : baselines) {
    const auto entry = group.baseline.find(column.name);
    row.emplace_back(column.heading + ".baseline",
                     entry != group.baseline.end() ? csv_number(entry->second.mean) : "");
  }
  row.emplace_back("warnings", joined(group.warnings, "; "));
  add_counts({"paused", "dropped"});
  row.emplace_back("dropped_step", group.dropped() ? std::to_string(group.standing->step) : "");
  row.emplace_back("dropped_value", group.dropped() ? csv_number(group.standing->value) : "");
  return row;
}

}  // namespace

std::string study_csv(const Study& study, const TableChoice& choice) {
  if (!choice.caption.empty()) {
    throw InputError("CSV has no place for a caption", "leave it out, or choose another --format");
  }
  const std::vector<StudyColumn> columns = columns_of(study, choice, study.metrics);
  std::vector<StudyColumn> baselines;
  std::ranges::copy_if(columns, std::back_inserter(baselines), [&study](const StudyColumn& column) {
    return std::ranges::any_of(study.groups, [&column](const Group& group) {
      return group.baseline.contains(column.name);
    });
  });
  std::string text;
  for (std::size_t position = 0; position < study.groups.size(); ++position) {
    std::vector<std::string> headings;
    std::vector<std::string> cells;
    for (const auto& [heading, cell] : csv_row(study, position, columns, baselines)) {
      headings.push_back(csv_cell(heading));
      cells.push_back(csv_cell(cell));
    }
    text += (position == 0 ? joined(headings, ",") + '\n' : "") + joined(cells, ",") + '\n';
  }
  return text;
}

}  // namespace netkiln
