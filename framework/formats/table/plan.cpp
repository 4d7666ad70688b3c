#include "formats/table/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "formats/messages.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "support/console.hpp"

namespace netkiln {
namespace {

/// Finds columns by their exact names, and failing that by their loose ones.
class ColumnNames {
 public:
  explicit ColumnNames(const std::vector<std::string>& names) {
    for (Index i = 0; i < std::ssize(names); ++i) {
      exact_[names[i]].push_back(i);
      loose_[name_key(names[i])].push_back(i);
    }
  }

  const std::vector<Index>& matches(const std::string& name) {
    const std::vector<Index>& same = exact_[canonical_text(name)];
    return same.empty() ? loose_[name_key(name)] : same;
  }

 private:
  std::map<std::string, std::vector<Index>> exact_;
  std::map<std::string, std::vector<Index>> loose_;
};

/// The column with this name, or with this number from 1, or the `last`.
Index resolve_column(ColumnNames& lookup, const std::vector<std::string>& names,
                     const std::string& reference, const std::string& option,
                     const std::string& path) {
  const std::vector<Index>& found = lookup.matches(reference);
  if (found.size() > 1) {
    throw InputError::in_option(
        option, fmt::format("{} has {} columns named {}", path, found.size(), in_quotes(reference)),
        fmt::format("give its number instead: {} or {}", found[0] + 1, found[1] + 1));
  }
  if (!found.empty()) {
    return found[0];
  }
  const auto count = static_cast<double>(names.size());
  const double number = reference == "last" ? count : plain_number(reference).value_or(0);
  if (number >= 1 && number <= count && number == std::floor(number)) {
    return static_cast<Index>(number) - 1;
  }
  const bool unnamed = names.back() == fmt::format("column_{}", names.size());
  throw InputError::in_option(
      option, fmt::format("{} has no column {}", path, in_quotes(reference)),
      unnamed || number != 0 ? fmt::format("{}give a number from 1 to {}, or last",
                                           unnamed ? "it has no header, so " : "", count)
                             : printable(suggest(reference, names)));
}

/// The layouts that a file without known names can have: all columns, no targets, only features.
std::vector<std::string> names_by_position(const TableLayout& layout, const TableSchema& schema) {
  std::vector<std::string> unlabelled = schema.file_columns;
  std::erase_if(unlabelled,
                [&](auto& name) { return std::ranges::count(schema.target_names, name) > 0; });
  std::vector<std::string> features;
  for (const Column& column : schema.columns) {
    features.push_back(column.name);
  }
  for (Index width = std::ssize(layout.names); width <= layout.cell_count; ++width) {
    for (const auto& names : {schema.file_columns, unlabelled, features}) {
      if (std::ssize(names) == width) {
        return names;
      }
    }
  }
  throw file_error(layout.path, layout.first_line,
                   fmt::format("the rows have {}, but the model needs {}, or {} with the target",
                               counted(std::ssize(layout.names), "cell"), unlabelled.size(),
                               schema.file_columns.size()),
                   "give the columns " + some_of(features, 8));
}

}  // namespace

TablePlan plan_table(const TableLayout& layout, const TableOptions& options,
                     const DataRequest& request) {
  ColumnNames lookup(layout.names);
  const auto resolve = [&](const std::string& option, const std::vector<std::string>& references) {
    std::vector<Index> positions(references.size());
    std::ranges::transform(references, positions.begin(), [&](const std::string& reference) {
      return resolve_column(lookup, layout.names, reference, option, layout.path);
    });
    return positions;
  };
  TablePlan plan;
  const std::vector<Index> targets = resolve("target", options.target);
  const std::vector<Index> categorical = resolve("categorical", options.categorical);
  const std::vector<Index> ignored = resolve("ignore", options.ignore);
  std::vector<Index> features = resolve("features", options.features);
  if (!options.id.empty()) {
    plan.id = resolve("id", {options.id})[0];
  }
  if (!request.group.empty()) {
    plan.group = resolve("split.group", {request.group})[0];
  }
  if (targets.empty()) {
    throw InputError::in_option("target", "no column is the target", "name one");
  }
  for (const Index target : targets) {
    if (std::ranges::count(features, target) > 0) {
      throw InputError::in_option("features", "the target cannot also be a feature",
                                  "remove " + in_quotes(layout.names[target]));
    }
  }
  for (Index i = 0; i < std::ssize(layout.names) && options.features.empty(); ++i) {
    if (i != plan.id && i != plan.group && std::ranges::count(targets, i) == 0) {
      features.push_back(i);
    }
  }
  std::set<Index> used(ignored.begin(), ignored.end());
  const auto add = [&](Index position, std::optional<Column::Kind> kind) {
    const bool is_listed = std::ranges::count(categorical, position) > 0;
    plan.columns.push_back(
        {position, layout.names[position], !kind && is_listed ? Column::Kind::text : kind});
  };
  for (const Index position : features) {
    if (used.insert(position).second) {
      add(position, std::nullopt);
    }
  }
  plan.feature_count = std::ssize(plan.columns);
  if (plan.columns.empty()) {
    throw file_error(layout.path, 0, "no column is left to learn from",
                     "check dataset.separator, dataset.features and dataset.ignore");
  }
  for (const Index position : targets) {
    const auto width = std::ssize(targets);
    const bool is_label =
        request.reads && request.reads(width) == TargetKind::classes && width == 1;
    add(position, request.reads
                      ? std::optional(is_label ? Column::Kind::text : Column::Kind::number)
                      : std::nullopt);
  }
  return plan;
}

TablePlan plan_table_like(TableLayout& layout, const TableSchema& schema) {
  ColumnNames own(layout.names);
  const auto is_here = [&own](const Column& column) { return !own.matches(column.name).empty(); };
  const bool had_names =
      schema.file_columns.back() != fmt::format("column_{}", schema.file_columns.size());
  if (!layout.has_header || (!had_names && !std::ranges::all_of(schema.columns, is_here))) {
    layout.names = names_by_position(layout, schema);
  }
  ColumnNames lookup(layout.names);
  std::map<std::string, std::size_t> uses;
  TablePlan plan{.feature_count = std::ssize(schema.columns)};
  std::vector<std::string> absent;
  const auto add = [&](const std::string& name, Column::Kind kind) {
    const std::vector<Index>& found = lookup.matches(name);
    if (const std::size_t use = uses[name]++; use < found.size()) {
      plan.columns.push_back({found[use], name, kind});
    } else {
      absent.push_back(name);
    }
  };
  for (const Column& column : schema.columns) {
    add(column.name, column.kind);
  }
  for (std::size_t i = 0; schema.targets && i < schema.target_names.size(); ++i) {
    const bool is_label = schema.targets == TargetKind::classes && schema.target_names.size() == 1;
    add(schema.target_names[i], is_label ? Column::Kind::text : Column::Kind::number);
  }
  if (!absent.empty()) {
    throw file_error(layout.path, 0, "there is no column " + some_of(absent),
                     "its columns are " + some_of(layout.names, 12));
  }
  if (const auto& ids = lookup.matches(schema.id_name); !schema.id_name.empty() && !ids.empty()) {
    plan.id = ids[0];
  }
  return plan;
}

}  // namespace netkiln
