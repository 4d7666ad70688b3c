#include "formats/sniff/kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/numbers.hpp"
#include "formats/sniff/column_survey.hpp"
#include "formats/table/cells.hpp"
#include "formats/table/plan.hpp"
#include "formats/table/scan.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// Two-digit years that leave a shorter gap than this do not show where their century turns.
constexpr int least_year_gap = 5;
/// The middle of a column's two-digit years is taken to lie in the hundred years from this one.
constexpr int earliest_middle_year = 1945;

bool is_listed_as_missing(std::string_view cell, const MissingMarks& missing) {
  const auto number = missing.lists_values() ? plain_number(cell) : std::nullopt;
  return missing.lists(cell) || (number && missing.lists(*number));
}

class SurveySink : public RowSink {
 public:
  SurveySink(const TablePlan& plan, const std::vector<MissingMarks>& missing,
             std::vector<ColumnSurvey>& total)
      : plan_(plan), missing_(missing), total_(total) {}

  void add(const TableRow& row) override {
    columns_.resize(total_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view cell = row.cells[plan_[i].position];
      if (plan_[i].kind != Column::Kind::text && plan_[i].kind != Column::Kind::prose &&
          !is_listed_as_missing(cell, missing_[i])) {
        columns_[i].add(row.line, cell);
      }
    }
  }

  void finish(double /*progress*/) override {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      total_[i].merge(columns_[i]);
    }
  }

 private:
  const TablePlan& plan_;
  const std::vector<MissingMarks>& missing_;
  std::vector<ColumnSurvey>& total_;
  std::vector<ColumnSurvey> columns_;
};

/// One of the two questions that a file's cells can leave open.
struct Question {
  std::string option;
  /// The option's values for the first and the second reading.
  std::array<std::string, 2> answers;
  std::string given;
  std::string usual;
  Readings whole_file = {};

  /// `own` is what the options state of this column alone.
  std::optional<bool> answer(const Readings& column, const std::string& own, bool is_like_others,
                             const std::string& path) const {
    if (!own.empty() && (!is_like_others || (given.empty() && !column.decided))) {
      return own == answers[1];
    }
    if (!given.empty()) {
      return given == answers[1];
    }
    if (column.decided || whole_file.decided) {
      return (column.decided ? column : whole_file).verdict();
    }
    if (column.ambiguous.count > 0 && usual.empty()) {
      throw file_error(path, column.ambiguous.line,
                       in_quotes(column.ambiguous.text) +
                           " can be read in two ways, and no other cell tells which",
                       fmt::format("say which, with dataset.{0}={1} or dataset.{0}={2}", option,
                                   answers[0], answers[1]));
    }
    return column.ambiguous.count > 0 ? std::optional(usual == answers[1]) : std::nullopt;
  }
};

/// The one unit of a column of numbers. Only a percentage changes what a bare number could mean.
std::string unit_of(const ColumnSurvey& survey, const ColumnSchema& column,
                    const std::string& path) {
  Entries<Sighting> units = survey.units;
  if (!survey.holds_measures()) {
    std::erase_if(units,
                  [](auto& unit) { return std::ranges::count(number_symbols, unit.first) == 0; });
  }
  if (units.empty()) {
    return {};
  }
  const Sighting& first = units[0].second;
  const Sighting& other = units.size() > 1 ? units[1].second : survey.bare;
  if (units.size() > 1 || (units[0].first == "%" && other.count > 0)) {
    throw file_error(
        path, std::max(first.line, other.line),
        fmt::format("column {} mixes {}: {} in line {} and {} in line {}", in_quotes(column.name),
                    units.size() > 1 ? "units" : "percentages with plain numbers",
                    in_quotes(first.text), first.line, in_quotes(other.text), other.line),
        "write them all in one way, or list the column in dataset.categorical or dataset.ignore");
  }
  return units[0].first;
}

/// The hundred years around the column's four-digit ones, or else those that keep its two-digit
/// ones closest together.
int first_year_of(const ColumnSurvey& survey, const ColumnSchema& column, const std::string& path) {
  int gap = 0;
  int after_gap = 0;
  for (int year = 0, run = 0; year < 200; ++year) {
    run = survey.short_years[year % 100] ? 0 : run + 1;
    after_gap = run > gap ? year + 1 : after_gap;
    gap = std::max(gap, run);
  }
  if (gap < least_year_gap) {
    throw file_error(path, survey.short_date.line,
                     fmt::format("the years in column {} have two digits, as in {}, and span so "
                                 "many that their century cannot be told",
                                 in_quotes(column.name), in_quotes(survey.short_date.text)),
                     "write them with four, or give the earliest, such as dataset.first_year=1925");
  }
  const int earliest =
      survey.years > 0 ? static_cast<int>(survey.year_sum / static_cast<double>(survey.years)) - 50
                       : earliest_middle_year;
  const int middle = after_gap + (100 - gap) / 2;
  return earliest + (middle + 10'000 - earliest) % 100 - 50;
}

void settle_column(const ColumnSurvey& survey, const TableOptions& options, const std::string& path,
                   ColumnSchema& column) {
  if (!column.kind) {
    column.kind = column.is_quantity ? survey.quantity_kind() : survey.kind();
    column.is_guessed = !column.is_quantity && !survey.has_fraction;
  }
  if (column.kind == Column::Kind::number) {
    column.unit = column.unit.empty() ? unit_of(survey, column, path) : column.unit;
    column.is_wide = column.is_wide || survey.has_many_digits;
  } else if (column.kind == Column::Kind::date) {
    column.is_wide = true;
    column.first_year = options.first_year ? options.first_year : column.first_year;
    if (!column.first_year && survey.short_years.any()) {
      column.first_year = first_year_of(survey, column, path);
    }
  }
}

void settle_columns(std::vector<ColumnSurvey>& surveys, const TableLayout& layout,
                    const TableOptions& options, const TableFormat& usual, TablePlan& plan) {
  Question decimal{"decimal", {"point", "comma"}, options.decimal, usual.decimal};
  Question dates{"dates", {"month_first", "day_first"}, options.dates, usual.dates};
  bool doubtful_comma = false;
  for (std::size_t i = 0; i < surveys.size(); ++i) {
    settle_column(surveys[i], options, layout.path, plan[i]);
    if (plan[i].kind == Column::Kind::number) {
      surveys[i].numbers.merge(surveys[i].measures);
      decimal.whole_file.merge(surveys[i].numbers);
      doubtful_comma =
          doubtful_comma || surveys[i].numbers.ambiguous.text.find(',') != std::string::npos;
    } else if (plan[i].kind == Column::Kind::date) {
      dates.whole_file.merge(surveys[i].dates);
    }
  }
  // Those who write decimal commas separate with semicolons, or at least not with commas.
  if (layout.separator == ',' ||
      (layout.separator != ';' && !doubtful_comma && usual.decimal.empty())) {
    decimal.usual = "point";
  }
  for (std::size_t i = 0; i < surveys.size(); ++i) {
    const ColumnOptions* stated = options_of(plan[i], options);
    const ColumnOptions own = stated != nullptr ? *stated : ColumnOptions();
    const bool is_like_others = plan[i].known != nullptr;
    if (plan[i].kind == Column::Kind::number) {
      plan[i].decimal_comma =
          decimal.answer(surveys[i].numbers, own.decimal, is_like_others, layout.path);
    } else if (plan[i].kind == Column::Kind::date) {
      plan[i].day_first = dates.answer(surveys[i].dates, own.dates, is_like_others, layout.path);
    }
  }
}

}  // namespace

void sniff_kinds(const TableLayout& layout, bool only_start, const TableOptions& options,
                 const TableFormat& usual, TablePlan& plan) {
  std::vector<ColumnSurvey> surveys(plan.size());
  const std::vector<MissingMarks> missing = missing_marks(plan);
  const auto make_sink = [&] { return std::make_unique<SurveySink>(plan, missing, surveys); };
  const bool saw_all = scan_rows(layout, only_start, make_sink).reached_end;
  if (!saw_all && std::ranges::any_of(surveys, [](auto& each) { return each.short_years.any(); })) {
    // Later years may move the turn of the century.
    surveys.assign(plan.size(), {});
    scan_rows(layout, false, make_sink);
  }
  settle_columns(surveys, layout, options, usual, plan);
}

void sniff_kind(std::span<const std::string> texts, const TableOptions& options,
                const std::string& source, ColumnSchema& column) {
  std::vector<ColumnSurvey> surveys(1);
  const MissingMarks missing(column.missing);
  for (const std::string& text : texts) {
    if (!is_listed_as_missing(text, missing)) {
      surveys[0].add(0, text);
    }
  }
  TablePlan plan{column};
  settle_columns(surveys, {source}, options, {}, plan);
  column = plan[0];
}

}  // namespace netkiln
