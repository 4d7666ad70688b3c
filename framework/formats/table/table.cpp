#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/formats.hpp>
#include <set>

#include "formats/table/rows.hpp"
#include "formats/table/scan.hpp"
#include "formats/table/survey.hpp"
#include "formats/table/table_pictures.hpp"
#include "formats/table/text_reader.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

struct TableFile {
  RawRows rows;
  /// As it was given or found. `decimal` and `dates` are set only if a cell depends on them.
  TableFormat format;
  Entries<int> first_years = {};
};

/// An answer is recorded only if all the columns that have one agree.
std::string shared_answer(const TablePlan& plan, std::optional<bool> ColumnPlan::*question,
                          const std::string& if_false, const std::string& if_true) {
  std::set<std::optional<bool>> answers;
  for (const ColumnPlan& column : plan) {
    answers.insert(column.*question);
  }
  if (answers.contains(true) == answers.contains(false)) {
    return {};
  }
  return answers.contains(true) ? if_true : if_false;
}

TableFile read_with_plan(const TableLayout& layout, const TablePlan& outline,
                         const TableOptions& options, const TableFormat& usual,
                         std::vector<std::string>& notes,
                         const std::function<void(RawRows)>& take = {}) {
  if (layout.sheet && layout.sheet->is_one_of_several && options.sheet.empty()) {
    notes.push_back(fmt::format("read the sheet {} of {}; dataset.sheet chooses another",
                                in_quotes(layout.sheet->name), layout.path));
  }
  if (layout.title_rows > 0) {
    notes.push_back(fmt::format("skipped {} above the table in {}",
                                counted(layout.title_rows, "title row"), layout.path));
  }
  const auto read = [&](bool only_start) {
    TablePlan plan = outline;
    survey_columns(layout, only_start, options, usual, plan);
    TableFile file{read_planned_rows(layout, plan, options, notes, take),
                   {layout.has_header, layout.sheet ? "" : separator_name(layout.separator),
                    shared_answer(plan, &ColumnPlan::decimal_comma, "point", "comma"),
                    shared_answer(plan, &ColumnPlan::day_first, "month_first", "day_first"),
                    layout.encoding, layout.sheet ? layout.sheet->name : ""}};
    for (const ColumnPlan& column : plan) {
      if (column.first_year) {
        file.first_years.emplace_back(column.name, *column.first_year);
      }
    }
    return file;
  };
  try {
    // Rows that were handed over cannot be read again, so then all rows decide from the start.
    return read(!take);
  } catch (const InputError&) {
    if (take) {
      throw;
    }
    // The first rows nearly always show how to read the rest. If they misled, all rows decide.
    return read(false);
  }
}

void describe_format(const TableFormat& format, RawData& data) {
  const bool is_sheet = format.separator.empty();
  const std::string separator =
      ", separator " +
      (format.separator.size() == 1 ? in_quotes(format.separator) : format.separator);
  data.notes.push_back(fmt::format("read with {} header{}{}{}", format.header == true ? "a" : "no",
                                   is_sheet ? "" : separator,
                                   format.decimal == "comma" ? ", decimal commas" : "",
                                   format.dates.empty() ? "" : ", dates " + format.dates));
  data.found = {{"header", Value::of_boolean(format.header == true)},
                {is_sheet ? "sheet" : "separator",
                 Value::of_text(is_sheet ? format.sheet : format.separator)}};
  if (format.decimal == "comma" || (!format.decimal.empty() && format.separator == ";")) {
    data.found.push_back({"decimal", Value::of_text(format.decimal)});
  }
  if (!format.dates.empty()) {
    data.found.push_back({"dates", Value::of_text(format.dates)});
  }
}

void describe_unused(const TableLayout& layout, const TablePlan& plan, bool is_series,
                     RawData& data) {
  std::vector<bool> used(layout.names.size());
  for (const ColumnPlan& column : plan) {
    used[column.position] = used[column.position] || column.role == Column::Role::input ||
                            column.role == Column::Role::target || is_series;
  }
  std::vector<std::string> unused;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (!used[i]) {
      unused.push_back(layout.names[i]);
    }
  }
  if (!unused.empty()) {
    data.notes.push_back("not learned from: " + some_of(unused, 12));
  }
}

TableLayout training_layout(const std::string& path, const TableOptions& options,
                            const DataRequest& request) {
  std::vector<std::string> known = options.time.value_or(std::vector<std::string>());
  known.insert(known.end(), {options.id, options.weight, request.group});
  for (const auto* names :
       {&options.target, &options.features, &options.ignore, &options.categorical, &options.numeric,
        &options.text, &options.embed, &options.images, &request.order}) {
    known.insert(known.end(), names->begin(), names->end());
  }
  std::erase_if(known, [](auto& name) {
    return name == "last" || name.find_first_not_of("0123456789") == std::string::npos;
  });
  return find_layout(path, options, {}, known);
}

TableFile read_training_table(const std::string& path, const TableOptions& options,
                              const DataRequest& request, RawData& data) {
  const TableLayout layout = training_layout(path, options, request);
  const TablePlan plan = plan_table(layout, options, request);
  TableFile file = read_with_plan(layout, plan, options, {}, data.notes);
  describe_unused(layout, plan, options.time.has_value(), data);
  describe_format(file.format, data);
  file.rows = TablePictures(plan, options, request, data).load(std::move(file.rows));
  return file;
}

TableFormat given_format(const TableFormat& options, const NewRows& wanted) {
  const auto is_given = [&wanted](const char* name) {
    return std::ranges::count(wanted.given, name) > 0;
  };
  return {is_given("header") ? options.header : std::nullopt,
          is_given("separator") ? options.separator : "",
          is_given("decimal") ? options.decimal : "",
          is_given("dates") ? options.dates : "",
          is_given("encoding") ? options.encoding : "",
          is_given("sheet") ? options.sheet : ""};
}

/// The file may be spelled otherwise than the first, whose format settles only what is ambiguous.
RawRows read_table_like(const std::string& path, const NewRows& wanted, TableOptions options,
                        const TableFormat& usual, const DataRequest& request, RawData& data) {
  static_cast<TableFormat&>(options) = given_format(options, wanted);
  const std::vector<const Column*> inputs = wanted.like.with(Column::Role::input);
  std::optional<TableLayout> texts;
  if (inputs.size() == 1 && inputs[0]->kind == Column::Kind::prose && !wanted.with_targets &&
      options.separator.empty() && !options.header && !is_workbook(path)) {
    const bool takes_usual =
        options.encoding.empty() && !usual.encoding.empty() && !is_utf8_file(path);
    texts = layout_of_texts(path, takes_usual ? usual.encoding : options.encoding, inputs[0]->name);
  }
  if (texts && !texts->has_header) {
    data.notes.push_back("read each line of " + path + " as a text");
  }
  TableLayout layout = texts ? *texts : find_layout(path, options, usual, wanted.like.file_columns);
  const TablePlan plan = plan_table_like(layout, wanted, options.time.has_value());
  const TablePictures pictures(plan, options, request, data);
  std::function<void(RawRows)> take;
  if (wanted.take) {
    take = [&](RawRows rows) { pictures.hand_over(std::move(rows), wanted.take); };
  }
  return pictures.load(read_with_plan(layout, plan, options, usual, data.notes, take).rows);
}

class LineSink : public RowSink {
 public:
  explicit LineSink(std::vector<Index>& all) : all_(all) {}

  void add(const TableRow& row) override { own_.push_back(row.line); }
  void finish(double /*progress*/) override { all_.insert(all_.end(), own_.begin(), own_.end()); }

 private:
  std::vector<Index>& all_;
  std::vector<Index> own_;
};

/// A column with nothing in it says nothing of what another file may have there.
RawRows with_blanks_as_text(RawRows rows) {
  for (Column& column : rows.columns) {
    Index row = 0;
    while (row < rows.count && !column.has_steps() && std::isnan(column.cells.at(row))) {
      ++row;
    }
    column.kind =
        row == rows.count && column.role == Column::Role::input ? Column::Kind::text : column.kind;
  }
  return rows;
}

}  // namespace

std::vector<Index> lines_of_rows(const std::string& path, const TableOptions& options,
                                 const DataRequest& request) {
  const NewRows* wanted = request.new_rows;
  std::vector<Index> lines;
  scan_rows(wanted != nullptr ? find_layout(path, given_format(options, *wanted), options,
                                            wanted->like.file_columns)
                              : training_layout(path, options, request),
            false, [&lines] { return std::make_unique<LineSink>(lines); });
  return lines;
}

RawData read_tables(const std::string& path, const std::string& test_path,
                    const TableOptions& options, const DataRequest& request) {
  RawData data;
  if (request.new_rows != nullptr) {
    NewRows wanted = *request.new_rows;
    describe_as_table(wanted.like);
    data.train = read_table_like(path, wanted, options, options, request, data);
    return data;
  }
  TableFile train = read_training_table(path, options, request, data);
  if (!test_path.empty()) {
    data.test =
        read_table_like(test_path, {with_blanks_as_text(train.rows), true, train.first_years},
                        options, train.format, request, data);
  }
  data.train = std::move(train.rows);
  return data;
}

}  // namespace netkiln
