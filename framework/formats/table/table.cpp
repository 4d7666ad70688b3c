#include "formats/table/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "formats/messages.hpp"
#include "formats/table/rows.hpp"
#include "formats/table/survey.hpp"

namespace netkiln {
namespace {

/// An answer is recorded only if all the columns that have one agree.
std::string shared_answer(const TablePlan& plan, std::optional<bool> ColumnPlan::*question,
                          const std::string& if_false, const std::string& if_true) {
  std::set<std::optional<bool>> answers;
  for (const ColumnPlan& column : plan.columns) {
    answers.insert(column.*question);
  }
  if (answers.contains(true) == answers.contains(false)) {
    return {};
  }
  return answers.contains(true) ? if_true : if_false;
}

TableFile read_with_plan(const TableLayout& layout, const TablePlan& outline,
                         const TableOptions& options, const TableFormat& usual) {
  const auto read = [&](bool only_start) {
    TablePlan plan = outline;
    survey_columns(layout, only_start, options, usual, plan);
    TableFile file = read_planned_rows(layout, plan, options);
    file.format = {layout.has_header, separator_name(layout.separator),
                   shared_answer(plan, &ColumnPlan::decimal_comma, "point", "comma"),
                   shared_answer(plan, &ColumnPlan::day_first, "month_first", "day_first"),
                   layout.encoding};
    if (layout.title_rows > 0) {
      file.notes.push_back(fmt::format("skipped {} above the table in {}",
                                       counted(layout.title_rows, "title row"), layout.path));
    }
    return file;
  };
  try {
    return read(true);
  } catch (const InputError&) {
    // The first rows nearly always show how to read the rest. If they misled, all rows decide.
    return read(false);
  }
}

std::string describe_format(const TableFormat& format) {
  std::string text =
      fmt::format("read with {} header, separator {}", format.header == true ? "a" : "no",
                  format.separator.size() == 1 ? in_quotes(format.separator) : format.separator);
  text += format.decimal == "comma" ? ", decimal commas" : "";
  return text + (format.dates.empty() ? "" : ", dates " + format.dates);
}

}  // namespace

TableFile read_table(const std::string& path, const TableOptions& options,
                     const DataRequest& request) {
  std::vector<std::string> known{options.id, request.group};
  for (const auto* names :
       {&options.target, &options.features, &options.ignore, &options.categorical}) {
    known.insert(known.end(), names->begin(), names->end());
  }
  std::erase_if(known, [](auto& name) {
    return name == "last" || name.find_first_not_of("0123456789") == std::string::npos;
  });
  const TableLayout layout = find_layout(path, options, {}, known);
  const TablePlan plan = plan_table(layout, options, request);
  TableFile file = read_with_plan(layout, plan, options, {});

  std::vector<bool> used(layout.names.size());
  for (const ColumnPlan& column : plan.columns) {
    used[column.position] = true;
  }
  std::vector<std::string> unused;
  for (Index i = 0; i < std::ssize(used); ++i) {
    if (i == plan.group.value_or(plan.id.value_or(-1))) {
      file.notes.push_back("rows with the same " + in_quotes(layout.names[i]) +
                           " stay in one split");
    } else if (!used[i]) {
      unused.push_back(layout.names[i]);
    }
  }
  if (!unused.empty()) {
    file.notes.push_back("not learned from: " + some_of(unused, 12));
  }
  file.notes.push_back(describe_format(file.format));
  return file;
}

TableFile read_table_like(const std::string& path, const TableSchema& schema,
                          const TableOptions& options, const TableFormat& usual) {
  TableLayout layout = find_layout(path, options, usual, schema.file_columns);
  const TablePlan plan = plan_table_like(layout, schema);
  return read_with_plan(layout, plan, options, usual);
}

TableFile read_test_table(const std::string& path, const TableFile& train,
                          const TableOptions& options) {
  const Examples& first = train.examples;
  const TableSchema schema{first.columns, first.target_names, first.id_name, first.file_columns,
                           first.labels.empty() ? TargetKind::numbers : TargetKind::classes};
  TableOptions unformatted = options;
  static_cast<TableFormat&>(unformatted) = {};
  return read_table_like(path, schema, unformatted, train.format);
}

Data read_tables(const std::string& path, const std::string& test_path, const TableOptions& options,
                 const DataRequest& request) {
  TableFile train = read_table(path, options, request);
  TableFile test = test_path.empty() ? TableFile() : read_test_table(test_path, train, options);
  train.notes.insert(train.notes.end(), test.notes.begin(), test.notes.end());
  return {
      .train = std::move(train.examples), .test = std::move(test.examples), .notes = train.notes};
}

}  // namespace netkiln
