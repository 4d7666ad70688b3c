#include "formats/typed/typed_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <netkiln/host.hpp>
#include <unordered_map>

#include "formats/dictionary.hpp"
#include "formats/parallel_tasks.hpp"
#include "formats/sniff/kinds.hpp"
#include "formats/sniff/spelled_quantities.hpp"
#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "formats/table/quantity_reader.hpp"
#include "formats/table/table_pictures.hpp"
#include "formats/table/text_column.hpp"
#include "formats/text/prose.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A column's different values as texts, in the order in which they first come.
struct DifferentTexts {
  std::vector<std::string> texts;
  LongArray<Index> first_rows;
  /// Each row's position in `texts`.
  LongArray<Index> positions;

  DifferentTexts(const TypedColumn& column, Index rows) : positions(rows) {
    if (column.type == TypedColumn::Type::coded) {
      LongArray<Index> of_code(column.texts.size() + 1, -1);
      const auto* codes = static_cast<const std::int32_t*>(column.values);
      fill(column, [&](Index row) -> Index& { return of_code[std::max(codes[row] + 1, 0)]; });
    } else if (column.type == TypedColumn::Type::text) {
      std::unordered_map<std::string_view, Index> of_text;
      fill(column, [&](Index row) -> Index& {
        return of_text.try_emplace(column.bytes(row), -1).first->second;
      });
    } else {
      std::unordered_map<std::int64_t, Index> of_bits;
      fill(column, [&](Index row) -> Index& {
        const std::int64_t bits =
            column.type == TypedColumn::Type::i64
                ? static_cast<const std::int64_t*>(column.values)[row * column.step()]
                : std::bit_cast<std::int64_t>(column.numbers(row).at(0) + 0.0);
        return of_bits.try_emplace(bits, -1).first->second;
      });
    }
  }

  /// The value of each row's text.
  Cells spread(const std::vector<double>& values, bool is_wide) const {
    const auto as = [&]<class T>(LongArray<T> cells) {
      std::ranges::transform(positions, cells.begin(),
                             [&](Index position) { return static_cast<T>(values[position]); });
      return Cells::of(std::move(cells));
    };
    return is_wide ? as(LongArray<double>(positions.size()))
                   : as(LongArray<float>(positions.size()));
  }

 private:
  template <class Slot>
  void fill(const TypedColumn& column, const Slot& slot_of) {
    const bool has_floats =
        column.type == TypedColumn::Type::f32 || column.type == TypedColumn::Type::f64;
    for (Index row = 0; row < std::ssize(positions); ++row) {
      Index& position = slot_of(row);
      if (position < 0) {
        position = std::ssize(texts);
        first_rows.push_back(row);
        std::string& text = texts.emplace_back(column.spelled(row));
        // So that a class comes back from a prediction as the float that it was.
        if (has_floats && !text.empty() && text.find_first_not_of("-0123456789") == text.npos) {
          text += ".0";
        }
      }
      positions[row] = position;
    }
  }
};

/// Tells whether numbers have more digits than a float keeps, as the text of a file would.
class DigitCounter {
 public:
  bool has_many(double value) {
    // Nearly all have no more decimals than one before them, and so need not be spelled.
    const double scaled = std::rint(value * scale_);
    if (std::isnan(value) || (std::abs(scaled) < 1e7 && scaled / scale_ == value)) {
      return false;
    }
    while (scale_ < 1e7 && std::rint(value * scale_) / scale_ != value) {
      scale_ *= 10;
    }
    return has_many_digits(fmt::format("{}", value));
  }

 private:
  double scale_ = 1;
};

class TypedColumnReader {
 public:
  TypedColumnReader(const TypedTable& table, const TableOptions& options, const ColumnSchema& plan)
      : table_(table),
        options_(options),
        given_(table.columns[plan.position]),
        plan_(plan),
        missing_(plan.missing) {}

  Column read() && {
    given_.require_one_value();
    if (!plan_.kind && given_.type == TypedColumn::Type::coded && given_.texts.empty()) {
      plan_.kind = Column::Kind::number;  // As a file's column with nothing in it is.
    } else if (!plan_.kind && (!given_.is_text() || !plan_.is_quantity)) {
      plan_.kind = given_.kind();
    }
    Column column{.name = plan_.name, .role = plan_.role};
    if (plan_.kind == Column::Kind::prose) {
      read_prose(column);
    } else if (plan_.kind == Column::Kind::text) {
      read_categories(column);
    } else if (given_.is_text()) {
      column.cells = parsed_texts();
    } else {
      given_.require_kind(plan_.kind.value_or(given_.kind()), table_.source);
      column.cells = copied_numbers();
    }
    column.kind = plan_.kind.value_or(given_.kind());
    column.unit = plan_.unit;
    return column;
  }

 private:
  void read_prose(Column& column) const {
    StepRows<std::uint8_t> bytes;
    for (Index row = 0; row < table_.rows; ++row) {
      bytes.add_row(prose_bytes(given_.spelled(row), plan_.is_verbatim));
    }
    column.field = column.name;
    column.shape = {options_.chosen_context()};
    column.reading = verbatim_reading(plan_.is_verbatim);
    column.tokens = options_.chosen_tokens();
    std::move(bytes).move_into(column);
  }

  void read_categories(Column& column) {
    constexpr std::size_t most_in_a_float = 1 << 24;
    const DifferentTexts different(given_, table_.rows);
    // A missing value has a form of its own here, so a text such as NA is a category.
    plan_.known = plan_.known != nullptr ? plan_.known : &different.texts;
    TextMeanings meanings = interpret_texts(different.texts, plan_, options_, missing_);
    column.cells = different.spread(meanings.positions,
                                    plan_.is_wide || meanings.texts.size() > most_in_a_float);
    column.texts = std::move(meanings.texts);
    if (plan_.purpose == ColumnSchema::Purpose::indices) {
      column.field = column.name;
      column.is_embedded = true;
    }
  }

  /// Numbers in memory have a decimal point. New rows may spell dates otherwise than training did.
  void settle_spelling(const std::vector<std::string>& texts) {
    TableOptions spelling = options_;
    spelling.decimal = "point";
    try {
      spelling.dates = plan_.known == nullptr ? options_.dates : "";
      sniff_kind(texts, spelling, table_.source, plan_);
    } catch (const InputError&) {
      spelling.dates = options_.dates;
      sniff_kind(texts, spelling, table_.source, plan_);
    }
    plan_.decimal_comma = false;
  }

  Cells parsed_texts() {
    const DifferentTexts different(given_, table_.rows);
    settle_spelling(different.texts);
    const QuantityReader reader(table_.source, missing_);
    std::vector<double> values(different.texts.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = reader.read(different.texts[i], plan_, different.first_rows[i] + 1);
    }
    return different.spread(values, plan_.is_wide);
  }

  void copy_piece(Index first, std::span<double> piece) const {
    given_.copy_numbers(first, piece, table_.source);
    if (missing_.lists_values()) {
      std::ranges::replace_if(
          piece, [this](double value) { return missing_.lists(value); }, NAN);
    }
  }

  /// Nothing if a value needs 64 bits.
  std::optional<Cells> narrowed_numbers() const {
    const bool may_lose =
        given_.type == TypedColumn::Type::f64 || given_.type == TypedColumn::Type::i64;
    LongArray<float> values;
    values.reserve(table_.rows);
    DigitCounter digits;
    std::array<double, 1024> room{};
    for (Index first = 0; first < table_.rows; first += std::ssize(room)) {
      const std::span piece(room.data(), std::min(std::ssize(room), table_.rows - first));
      copy_piece(first, piece);
      if (may_lose &&
          std::ranges::any_of(piece, [&digits](double value) { return digits.has_many(value); })) {
        return std::nullopt;
      }
      values.insert(values.end(), piece.begin(), piece.end());
    }
    return Cells::of(std::move(values));
  }

  /// In the width that they would have from a file, so that both train alike.
  Cells copied_numbers() const {
    if (!plan_.is_wide && plan_.kind != Column::Kind::date) {
      if (std::optional<Cells> narrow = narrowed_numbers()) {
        return std::move(*narrow);
      }
    }
    LongArray<double> values(table_.rows);
    copy_piece(0, values);
    return Cells::of(std::move(values));
  }

  const TypedTable& table_;
  const TableOptions& options_;
  const TypedColumn& given_;
  ColumnSchema plan_;
  MissingMarks missing_;
};

void warn_of_spelled_quantities(const TypedTable& table, const TablePlan& plan) {
  std::vector<std::string> names;
  for (const ColumnSchema& column : plan) {
    if (column.role == Column::Role::input && !column.kind && !column.is_quantity &&
        find_spelled_quantities(table.columns[column.position])) {
      names.push_back(column.name);
    }
  }
  if (!names.empty()) {
    warn(fmt::format(
        "the texts of {} look like dates or amounts, but texts are read as categories\n"
        "  convert them or list them in dataset.numeric, or else in dataset.categorical",
        some_of(names)));
  }
}

}  // namespace

TableLayout layout_of(const TypedTable& table) {
  if (table.columns.empty() || table.rows == 0) {
    throw file_error(table.source, 0,
                     table.columns.empty() ? "the table is empty" : "there are no rows of data",
                     "give the whole table");
  }
  TableLayout layout{.path = table.source, .has_header = true};
  for (const TypedColumn& column : table.columns) {
    layout.names.push_back(canonical_text(column.name));
  }
  layout.cell_count = std::ssize(layout.names);
  return layout;
}

RawRows read_typed_rows(const TypedTable& table, const TablePlan& plan,
                        const TableOptions& options) {
  require_memory(static_cast<double>(table.rows) * static_cast<double>(plan.size()) * 4,
                 table.source);
  warn_of_spelled_quantities(table, plan);
  RawRows rows{table.rows, std::vector<Column>(plan.size()), table.source, layout_of(table).names};
  parallel_tasks(std::ssize(plan), [&](Index i) {
    rows.columns[i] = TypedColumnReader(table, options, plan[i]).read();
  });
  return rows;
}

RawRows read_typed_table(const TypedTable& table, const TableOptions& options,
                         const DataRequest& request) {
  TablePlan plan = plan_table(layout_of(table), options, request);
  apply_column_options(options, plan);
  return read_typed_rows(table, plan, options);
}

RawRows read_typed_like(const TypedTable& table, const NewRows& wanted, const TableOptions& options,
                        const DataRequest& request, RawData& data) {
  TableLayout layout = layout_of(table);
  TablePlan plan = plan_table_like(layout, wanted, options.time.has_value());
  apply_column_options(options, plan);
  const TablePictures pictures(plan, options, request, data);
  RawRows rows = read_typed_rows(table, plan, options);
  if (!wanted.take) {
    return pictures.load(std::move(rows));
  }
  pictures.hand_over(std::move(rows), wanted.take);
  return {};
}

RawData read_given_table(const TypedTable& table, const TableOptions& options,
                         const DataRequest& request) {
  RawData data;
  NewRows wanted = *request.new_rows;
  describe_as_table(wanted.like);
  data.train = read_typed_like(table, wanted, options, request, data);
  return data;
}

}  // namespace netkiln
