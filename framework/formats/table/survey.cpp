#include "formats/table/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/messages.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"
#include "formats/table/scan.hpp"

namespace netkiln {
namespace {

/// How many cells are of some sort, and the first of them.
struct Sighting {
  Index count = 0;
  Index line = 0;
  std::string text;

  void add(Index at, std::string_view cell, Index more = 1) {
    if (count == 0) {
      line = at;
      text = cell;
    }
    count += more;
  }
};

/// Evidence for one of two readings: point or comma, and month or day first.
struct Readings {
  Index cells = 0;
  /// Cells that only the second reading fits, less those that only the first does.
  Index lean = 0;
  bool decided = false;
  Sighting ambiguous;

  bool add(Index line, std::string_view cell, std::optional<double> first,
           std::optional<double> second) {
    if (first.has_value() != second.has_value()) {
      lean += second ? 1 : -1;
      decided = true;
    } else if (first != second) {
      ambiguous.add(line, cell);
    }
    cells += first || second ? 1 : 0;
    return first || second;
  }

  void merge(const Readings& other) {
    cells += other.cells;
    lean += other.lean;
    decided = decided || other.decided;
    ambiguous.add(other.ambiguous.line, other.ambiguous.text, other.ambiguous.count);
  }

  std::optional<bool> verdict() const { return decided ? std::optional(lean > 0) : std::nullopt; }
};

/// Counts different texts, but only up to a number that is already "many".
struct FewTexts {
  static constexpr std::size_t many = 21;
  std::vector<std::string> texts;

  void add(std::string_view text) {
    if (texts.size() < many && std::ranges::find(texts, text) == texts.end()) {
      texts.emplace_back(text);
    }
  }
  void merge(const FewTexts& other) {
    std::ranges::for_each(other.texts, [this](const std::string& text) { add(text); });
  }
};

/// "kg" for "12.5 kg".
std::string_view unit_of(std::string_view cell) {
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  return end > 0 && is_quantity(cell.substr(0, end)) ? trimmed(cell.substr(end)) : "";
}

struct ColumnSurvey {
  Readings numbers;
  Readings dates;
  Index words = 0;
  FewTexts different_numbers;
  FewTexts different_words;

  void add(Index line, std::string_view cell) {
    if (const std::optional<double> plain = plain_number(cell)) {
      // Only 1.234 could be a thousand and more. This saves the slow reading for most cells.
      const std::size_t point = cell.find('.');
      const bool may_group = point != std::string_view::npos && point + 4 == cell.size();
      numbers.add(line, cell, plain,
                  may_group ? written_number(cell, true)
                            : (point == std::string_view::npos ? plain : std::nullopt));
      different_numbers.add(cell);
    } else if (numbers.add(line, cell, written_number(cell, false), written_number(cell, true))) {
      different_numbers.add(cell);
    } else if (!is_missing_number(cell) &&
               !dates.add(line, cell, written_date(cell, false), written_date(cell, true))) {
      ++words;
      different_words.add(cell);
    }
  }

  void merge(const ColumnSurvey& other) {
    numbers.merge(other.numbers);
    dates.merge(other.dates);
    words += other.words;
    different_numbers.merge(other.different_numbers);
    different_words.merge(other.different_words);
  }

  /// A few words among numbers are mistakes, which reading then reports with their line.
  Column::Kind kind() const {
    const Index quantities = std::max(numbers.cells, dates.cells);
    const Index others = words + std::min(numbers.cells, dates.cells);
    const auto& texts = different_words.texts;
    const bool few_kinds = texts.size() <= 3 && different_numbers.texts.size() == FewTexts::many;
    const bool are_stray =
        quantities > others && (others == 1 || 20 * others <= quantities || few_kinds);
    const auto shares_unit = [&texts](const std::string& text) {
      return !unit_of(text).empty() && unit_of(text) == unit_of(texts[0]);
    };
    if (others == 0 || are_stray ||
        (texts.size() == FewTexts::many && std::ranges::all_of(texts, shares_unit))) {
      return dates.cells > numbers.cells ? Column::Kind::date : Column::Kind::number;
    }
    return Column::Kind::text;
  }
};

class SurveySink : public RowSink {
 public:
  SurveySink(const TablePlan& plan, const TableOptions& options, std::vector<ColumnSurvey>& total)
      : plan_(plan), missing_(options.missing), total_(total) {}

  void add(const TableRow& row) override {
    columns_.resize(total_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view cell = row.cells[plan_.columns[i].position];
      if (plan_.columns[i].kind != Column::Kind::text && std::ranges::count(missing_, cell) == 0) {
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
  const std::vector<std::string>& missing_;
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

  std::optional<bool> answer(const Readings& column, const std::string& path) const {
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

}  // namespace

void survey_columns(const TableLayout& layout, bool only_start, const TableOptions& options,
                    const TableFormat& usual, TablePlan& plan) {
  std::vector<ColumnSurvey> surveys(plan.columns.size());
  scan_rows(layout, only_start,
            [&] { return std::make_unique<SurveySink>(plan, options, surveys); });
  Question decimal{"decimal", {"point", "comma"}, options.decimal, usual.decimal};
  Question dates{"dates", {"month_first", "day_first"}, options.dates, usual.dates};
  bool doubtful_comma = false;
  for (std::size_t i = 0; i < surveys.size(); ++i) {
    ColumnPlan& column = plan.columns[i];
    column.kind = column.kind.value_or(surveys[i].kind());
    if (column.kind == Column::Kind::number) {
      decimal.whole_file.merge(surveys[i].numbers);
      doubtful_comma =
          doubtful_comma || surveys[i].numbers.ambiguous.text.find(',') != std::string::npos;
    } else if (column.kind == Column::Kind::date) {
      dates.whole_file.merge(surveys[i].dates);
    }
  }
  // Those who write decimal commas separate with semicolons, or at least not with commas.
  if (layout.separator == ',' ||
      (layout.separator != ';' && !doubtful_comma && usual.decimal.empty())) {
    decimal.usual = "point";
  }
  for (std::size_t i = 0; i < surveys.size(); ++i) {
    ColumnPlan& column = plan.columns[i];
    if (column.kind == Column::Kind::number) {
      column.decimal_comma = decimal.answer(surveys[i].numbers, layout.path);
    } else if (column.kind == Column::Kind::date) {
      column.day_first = dates.answer(surveys[i].dates, layout.path);
    }
  }
}

}  // namespace netkiln
