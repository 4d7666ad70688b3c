#include "report/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "support/messages.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

using ColumnKind = StudyColumn::Kind;
using CellOf = std::function<std::optional<std::string>(const Group&)>;

StudyColumn filled_column(const Study& study, ColumnKind kind, const std::string& name,
                          const CellOf& cell_of) {
  StudyColumn column{kind, name};
  std::ranges::transform(study.groups, std::back_inserter(column.cells), cell_of);
  return column;
}

std::optional<std::string> setting_cell(const Value& setting, const std::string& key) {
  const Value* value = setting.find(key);
  return value != nullptr ? std::optional(value_text(value)) : std::nullopt;
}

/// The mean over the completed runs.
std::optional<std::string> size_cell(const Group& group, const std::string& name) {
  const bool is_time = name == "train_seconds";
  std::vector<double> values;
  for (const Member& member : group.members) {
    if (member.completed()) {
      const RunInfo& info = member.run->info();
      values.push_back(is_time ? info.train_seconds : static_cast<double>(info.parameters));
    }
  }
  if (values.empty()) {
    return std::nullopt;
  }
  return fmt::format("{:.{}f}", SampleSummary::of(values).mean, is_time ? 2 : 0);
}

StudyColumn column_named(const Study& study, const std::string& name) {
  if (std::ranges::count(study.metrics, name) > 0) {
    return {ColumnKind::metric, name};
  }
  if (name == "n") {
    return filled_column(study, ColumnKind::count, name,
                         [](const Group& group) { return std::to_string(group.completed()); });
  }
  if (name == "parameters" || name == "train_seconds") {
    return filled_column(study, ColumnKind::size, name,
                         [&](const Group& group) { return size_cell(group, name); });
  }
  if (std::ranges::count(study.keys, name) > 0) {
    return filled_column(study, ColumnKind::setting, name,
                         [&](const Group& group) { return setting_cell(group.parameters, name); });
  }
  if (name == "name" && study.keys.empty()) {
    return filled_column(study, ColumnKind::setting, name,
                         [&](const Group& /*group*/) { return study.name; });
  }
  StudyColumn option = filled_column(study, ColumnKind::setting, name, [&](const Group& group) {
    return setting_cell(settings_of(group), name);
  });
  if (std::ranges::any_of(option.cells, [](const auto& cell) { return cell.has_value(); })) {
    return option;
  }
  std::vector<std::string> known = study.keys;
  known.insert(known.end(), study.metrics.begin(), study.metrics.end());
  known.insert(known.end(), {"n", "parameters", "train_seconds"});
  throw InputError("the table has no column " + in_quotes(name), suggest(name, known));
}

std::vector<std::string> chosen_names(const TableChoice& choice) {
  std::vector<std::string> names;
  for (const std::string& list : choice.columns) {
    std::istringstream words(list);
    for (std::string name; std::getline(words >> std::ws, name, ',');) {
      names.push_back(name.substr(0, name.find_last_not_of(' ') + 1));
    }
  }
  return names;
}

/// `plain` are the same columns before any label, so that one label's text is not another's name.
void apply_label(const std::string& label, const std::vector<StudyColumn>& plain,
                 std::vector<StudyColumn>& columns) {
  if (label.find('=') == std::string::npos) {
    throw InputError("the label " + in_quotes(label) + " has no text",
                     "write NAME=TEXT, as in --label 'test.accuracy=Accuracy'");
  }
  std::vector<std::string> names;
  bool is_used = false;
  const auto relabel = [&](const std::string& name, auto& shown) {
    names.push_back(name);
    if (label.starts_with(name + '=')) {
      shown = label.substr(name.size() + 1);
      is_used = true;
    }
  };
  for (std::size_t i = 0; i < columns.size(); ++i) {
    relabel(plain[i].name, columns[i].heading);
    for (std::size_t row = 0; row < plain[i].cells.size(); ++row) {
      if (plain[i].kind == ColumnKind::setting) {
        relabel(plain[i].cells[row].value_or("none"), columns[i].cells[row]);
      }
    }
  }
  if (!is_used) {
    const std::string name = label.substr(0, label.find('='));
    throw InputError("the table has no column or setting " + in_quotes(name) + " to label",
                     suggest(name, names));
  }
}

}  // namespace

std::vector<StudyColumn> columns_of(const Study& study, const TableChoice& choice,
                                    const std::vector<std::string>& metrics) {
  std::vector<std::string> names = chosen_names(choice);
  if (names.empty()) {
    names = metrics;
    names.insert(names.begin(), "n");
  }
  std::vector<StudyColumn> plain;
  const auto named = [&study](const std::string& name) { return column_named(study, name); };
  std::ranges::transform(names, std::back_inserter(plain), named);
  if (std::ranges::count(plain, ColumnKind::setting, &StudyColumn::kind) == 0) {
    std::ranges::transform(study.keys.empty() ? std::vector<std::string>{"name"} : study.keys,
                           std::inserter(plain, plain.begin()), named);
  }
  std::vector<StudyColumn> columns = plain;
  for (const std::string& label : choice.labels) {
    apply_label(label, plain, columns);
  }
  return columns;
}

}  // namespace netkiln
