#include "formats/table/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "formats/column_names.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"
#include "formats/text/prose.hpp"
#include "support/console.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

using Role = Column::Role;
using Purpose = ColumnSchema::Purpose;

/// An option each of whose columns is an input of its own.
struct OwnInputs {
  const char* option;
  std::vector<Index> positions;
  Column::Kind kind;
  Purpose purpose;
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
      unnamed || number != 0
          ? fmt::format(
                "{}give a number from 1 to {}, or last{}", unnamed ? "it has no header, so " : "",
                count,
                unnamed ? "; if a title hides the header, list its lines in dataset.skip_rows" : "")
          : printable(suggest(reference, names)));
}

std::vector<std::string> names_of(const std::vector<const Column*>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

/// The layouts that a file without known names can have: all columns, no targets, only features.
std::vector<std::string> names_by_position(const TableLayout& layout, const RawRows& like) {
  const std::vector<std::string> targets = names_of(like.with(Role::target));
  const std::vector<std::string> features = names_of(like.with(Role::input));
  std::vector<std::string> unlabelled = like.file_columns;
  std::erase_if(unlabelled, [&](auto& name) { return std::ranges::count(targets, name) > 0; });
  for (Index width = std::ssize(layout.names); width <= layout.cell_count; ++width) {
    for (const auto& names : {like.file_columns, unlabelled, features}) {
      if (std::ssize(names) == width) {
        return names;
      }
    }
  }
  throw file_error(layout.path, layout.first_line,
                   fmt::format("the rows have {}, but the model needs {}, or {} with the target",
                               counted(std::ssize(layout.names), "cell"), unlabelled.size(),
                               like.file_columns.size()),
                   "give the columns " + some_of(features, 8));
}

/// Nothing if the cells are to decide.
std::optional<Column::Kind> target_kind(const std::string& name, Index targets,
                                        const DataRequest& request) {
  std::optional<TargetKind> kind;
  for (const auto& [target, read_as] : request.targets) {
    if (name_key(target) == name_key(name) || (targets == 1 && !kind)) {
      kind = read_as;
    } else if (target.empty() && !kind) {
      kind = TargetKind::numbers;
    }
  }
  if (!kind) {
    return std::nullopt;
  }
  return kind == TargetKind::classes ? Column::Kind::text : Column::Kind::number;
}

class Planner {
 public:
  Planner(const TableLayout& layout, const TableOptions& options)
      : layout_(layout),
        lookup_(layout.names),
        categorical_(resolve_set("categorical", options.categorical)),
        numeric_(resolve_set("numeric", options.numeric)) {}

  std::vector<Index> resolve(const std::string& option, std::vector<std::string> references) {
    std::erase(references, "");
    std::vector<Index> positions(references.size());
    std::ranges::transform(references, positions.begin(), [&](const std::string& reference) {
      return resolve_column(lookup_, layout_.names, reference, option, layout_.title());
    });
    return positions;
  }

  std::set<Index> resolve_set(const std::string& option, const std::vector<std::string>& names) {
    const std::vector<Index> positions = resolve(option, names);
    return {positions.begin(), positions.end()};
  }

  void add(Index position, Role role, std::optional<Column::Kind> kind = {}) {
    const bool is_name = role == Role::id || role == Role::group;
    const bool is_listed = categorical_.contains(position) && role != Role::order;
    plan.push_back({.position = position,
                    .name = layout_.names[position],
                    .role = role,
                    .kind = is_name || (!kind && is_listed) ? Column::Kind::text : kind,
                    .is_quantity = role == Role::order || numeric_.contains(position),
                    .is_wide = role != Role::input});
  }

  /// To be called once the plan has the columns of the plain input.
  void add_own_inputs(std::span<const OwnInputs> lists, const std::set<Index>& ignored) {
    const bool has_plain_input = !plan.empty();
    std::map<Index, const char*> listed;
    for (const auto& [option, positions, kind, purpose] : lists) {
      for (const Index position : positions) {
        const std::string& name = layout_.names[position];
        if (std::ranges::count(layout_.names, name) > 1 ||
            (has_plain_input && name == Column().field)) {
          throw InputError::in_option(option, "two inputs would be named " + in_quotes(name),
                                      "give that column another name in the file");
        }
        const auto [first, is_new] = listed.try_emplace(position, option);
        if (first->second != option) {
          throw InputError::in_option(
              option,
              fmt::format("{} is also listed in dataset.{}", in_quotes(name), first->second),
              "keep it in one of the two");
        }
        if (is_new && !ignored.contains(position)) {
          add(position, Role::input, kind);
          plan.back().purpose = purpose;
        }
      }
    }
  }

  TablePlan plan;

 private:
  const TableLayout& layout_;
  ColumnNames lookup_;
  std::set<Index> categorical_;
  std::set<Index> numeric_;
};

}  // namespace

TablePlan plan_table(const TableLayout& layout, const TableOptions& options,
                     const DataRequest& request) {
  Planner planner(layout, options);
  ColumnNames lookup(layout.names);
  for (const auto& entry : options.columns) {
    const Index position =
        resolve_column(lookup, layout.names, entry.first, "columns", layout.title());
    if (name_key(layout.names[position]) != name_key(entry.first)) {
      throw InputError::in_option("columns", in_quotes(entry.first) + " is no column's name",
                                  "write " + in_quotes(layout.names[position]));
    }
  }
  const std::vector<Index> targets = planner.resolve("target", options.target);
  std::vector<Index> features = planner.resolve("features", options.features);
  std::vector<Index> ids =
      planner.resolve("id", options.id.empty() ? options.series_ids : std::vector{options.id});
  const std::vector<Index> groups = planner.resolve("split.group", {request.group});
  const std::vector<Index> weights = planner.resolve("weight", {options.weight});
  const std::array<OwnInputs, 3> own_inputs{
      {{"embed", planner.resolve("embed", options.embed), Column::Kind::text, Purpose::indices},
       {"text", planner.resolve("text", options.text), Column::Kind::prose, Purpose::categories},
       {"images", planner.resolve("images", options.images), Column::Kind::text,
        Purpose::pictures}}};
  const std::vector<Index> times = options.time ? planner.resolve("time", *options.time)
                                                : planner.resolve("split.by", request.order);
  if (ids.empty() && layout.has_row_names && !options.time) {
    ids = {0};
  }
  for (const Index target : targets) {
    const bool is_feature =
        std::ranges::count(features, target) > 0 && request.targets.size() < 2 && !options.time;
    const char* option = is_feature ? "features" : nullptr;
    for (const OwnInputs& list : own_inputs) {
      option = std::ranges::count(list.positions, target) > 0 ? list.option : option;
    }
    if (option != nullptr) {
      throw InputError::in_option(option, "the target cannot also be a feature",
                                  "remove " + in_quotes(layout.names[target]));
    }
  }
  const std::set<Index> ignored = planner.resolve_set("ignore", options.ignore);
  std::set<Index> taken = ignored;
  for (const OwnInputs& list : own_inputs) {
    taken.insert(list.positions.begin(), list.positions.end());
  }
  if (options.time) {
    taken.insert(times.begin(), times.end());
    taken.insert(targets.begin(), targets.end());
  }
  if (features.empty()) {
    for (const auto& list : {targets, ids, groups, weights}) {
      taken.insert(list.begin(), list.end());
    }
    features.resize(layout.names.size());
    std::iota(features.begin(), features.end(), 0);
  }
  for (const Index position : features) {
    if (taken.insert(position).second) {
      planner.add(position, Role::input);
    }
  }
  planner.add_own_inputs(own_inputs, ignored);
  if (planner.plan.empty() && (!options.time || targets.empty())) {
    throw file_error(layout.path, 0, "no column is left to learn from",
                     "check dataset.separator, dataset.features and dataset.ignore");
  }
  for (const Index position : targets) {
    planner.add(position, Role::target,
                target_kind(layout.names[position], std::ssize(targets), request));
  }
  for (const auto& [role, positions] :
       {std::pair{Role::id, ids}, {Role::group, groups}, {Role::order, times}}) {
    for (const Index position : positions) {
      planner.add(position, role);
    }
  }
  // The parts of a time may be words, such as Jul.
  for (ColumnSchema& column : planner.plan) {
    column.is_quantity =
        column.is_quantity && !(column.role == Role::order && options.time && times.size() > 1);
  }
  for (const Index position : weights) {
    planner.add(position, Role::weight, Column::Kind::number);
  }
  for (ColumnSchema& column : planner.plan) {
    column.is_verbatim = is_verbatim(request.reading_of(column.name));
  }
  return planner.plan;
}

const ColumnOptions* options_of(const ColumnSchema& column, const TableOptions& options) {
  const auto found = std::ranges::find_if(options.columns, [&column](const auto& entry) {
    return name_key(entry.first) == name_key(column.name);
  });
  return found != options.columns.end() ? &found->second : nullptr;
}

void apply_column_options(const TableOptions& options, TablePlan& plan) {
  const std::map<std::string, Column::Kind> kinds{{"number", Column::Kind::number},
                                                  {"date", Column::Kind::date},
                                                  {"time", Column::Kind::time},
                                                  {"category", Column::Kind::text}};
  for (ColumnSchema& column : plan) {
    column.missing = options.missing;
    const ColumnOptions* own = options_of(column, options);
    if (own == nullptr) {
      continue;
    }
    column.missing.insert(column.missing.end(), own->missing.begin(), own->missing.end());
    const auto kind = kinds.find(own->kind.empty() && !own->unit.empty() ? "number" : own->kind);
    if (!column.kind && kind != kinds.end() &&
        (column.role != Role::order || kind->second != Column::Kind::text)) {
      column.kind = kind->second;
    }
    // Other rows may be spelled otherwise, and are held against the unit that training had.
    if (column.known == nullptr && !own->unit.empty()) {
      column.unit = split_unit("1 " + own->unit).unit;
    }
  }
}

void describe_as_table(RawRows& like) {
  if (!like.file_columns.empty()) {
    return;
  }
  std::vector<Column> columns;
  for (const Column& column : like.columns) {
    const bool is_array =
        column.kind == Column::Kind::array || column.kind == Column::Kind::sequence;
    for (Index i = 0; i < column.shape.size(); ++i) {
      columns.push_back({.name = is_array || column.name.empty() || column.shape.size() > 1
                                     ? fmt::format("column_{}", columns.size() + 1)
                                     : column.name,
                         .kind = is_array ? Column::Kind::number : column.kind,
                         .texts = column.texts,
                         .role = column.role});
      if (column.role != Role::id) {
        like.file_columns.push_back(columns.back().name);
      }
    }
  }
  like.columns = std::move(columns);
}

TablePlan plan_table_like(TableLayout& layout, const NewRows& wanted, bool needs_time) {
  const RawRows& like = wanted.like;
  ColumnNames own(layout.names);
  const auto is_here = [&own](const Column* column) { return !own.matches(column->name).empty(); };
  const bool had_names =
      like.file_columns.back() != fmt::format("column_{}", like.file_columns.size());
  if (!layout.has_header || (!had_names && !std::ranges::all_of(like.with(Role::input), is_here))) {
    layout.names = names_by_position(layout, like);
  }
  std::map<Role, ColumnNames> lookups;
  TablePlan plan;
  std::vector<std::string> absent;
  for (const Column& column : like.columns) {
    const bool is_target = column.role == Role::target;
    const bool is_time = column.role == Role::order;
    if ((is_target && !wanted.with_targets) || (is_time && !needs_time)) {
      continue;
    }
    const Index position =
        lookups.try_emplace(column.role, layout.names).first->second.take(column.name);
    if (position < 0 && (is_target || is_time || column.role == Role::input)) {
      absent.push_back(column.name);
    }
    if (position >= 0) {
      const auto year =
          std::ranges::find(wanted.first_years, column.name, &Entries<int>::value_type::first);
      plan.push_back(
          {.position = position,
           .name = column.name,
           .role = column.role,
           .kind = is_time ? std::nullopt : std::optional(column.kind),
           .is_quantity = is_time && like.with(Role::order).size() == 1,
           .first_year =
               year != wanted.first_years.end() ? std::optional(year->second) : std::nullopt,
           .is_wide = column.role != Role::input || column.cells.type == Cells::Type::f64,
           .known = &column.texts,
           .is_verbatim = is_verbatim(column.reading)});
      if (column.kind == Column::Kind::array && column.role == Role::input) {
        plan.back().kind = Column::Kind::text;
        plan.back().purpose = Purpose::pictures;
        plan.back().like = &column;
      }
    }
  }
  if (!absent.empty()) {
    throw file_error(layout.title(), 0, "there is no column " + some_of(absent),
                     "its columns are " + some_of(layout.names, 12));
  }
  return plan;
}

}  // namespace netkiln
