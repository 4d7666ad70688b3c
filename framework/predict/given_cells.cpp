#include "predict/given_cells.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "formats/table/quantity_reader.hpp"
#include "formats/table/text_column.hpp"
#include "formats/text/prose.hpp"

namespace netkiln {
namespace {

std::vector<std::string> option_texts(const Value& options, std::string_view name) {
  std::vector<std::string> texts;
  if (const Value* option = options.find(name)) {
    texts.insert(texts.end(), option->is_scalar() ? 1 : 0, option->text);
    for (const Value& item : option->items) {
      texts.push_back(item.text);
    }
  }
  return texts;
}

Shape given_shape(const TypedColumn& given) {
  return given.shape.empty() ? Shape{1}
                             : Shape(std::vector(given.shape.begin(), given.shape.end()));
}

void require_type(const TypedColumn& given, bool is_text) {
  if (given.is_text() != is_text) {
    throw file_error(given_source, 0,
                     fmt::format("column {} must hold {}", in_quotes(given.name),
                                 is_text ? "texts, but has numbers" : "numbers, but has texts"),
                     "give it as the training data had it");
  }
}

template <class T>
void require_usable(const TypedColumn& given, Index row, std::span<const T> values,
                    bool allows_nan) {
  const auto is_bad = [allows_nan](double value) {
    return is_too_large(value) || (!allows_nan && std::isnan(value));
  };
  if constexpr (std::is_floating_point_v<T>) {
    if (const auto bad = std::ranges::find_if(values, is_bad); bad != values.end()) {
      throw given.unusable_number(row, *bad, given_source);
    }
  }
}

void read_given_array(const TypedColumn& given, Index first, Index count, Column& column) {
  require_type(given, false);
  column.shape = given_shape(given);
  column.cells = given.numbers(first);
  // That is for the bytes of picture files.
  column.reading.clear();
  column.cells.visit([&](const auto* values) {
    for (Index row = 0; row < count; ++row) {
      require_usable(given, first + row, std::span(values + row * given.step(), given.width()),
                     false);
    }
  });
}

void read_given_steps(const TypedColumn& given, Index first, Index count, Column& column) {
  require_type(given, false);
  const Shape shape = given_shape(given);
  const Index channels = column.shape.last();
  if (shape.rank() > 2 || shape.step().size() != channels) {
    throw file_error(given_source, 0,
                     fmt::format("the rows of {} have the shape {}, but the model takes steps × {}",
                                 in_quotes(given.name), shape.text(), channels),
                     "put the channels last");
  }
  StepRows<float> steps{channels};
  given.numbers(0).visit([&](const auto* values) {
    for (Index row = first; row < first + count; ++row) {
      const Index length = given.lengths != nullptr ? given.lengths[row] : shape[0];
      if (length < 1 || length > shape[0]) {
        throw file_error(given_source, row + 1,
                         fmt::format("{} has the length {}", in_quotes(given.name), length),
                         fmt::format("give one from 1 to {}", shape[0]));
      }
      const std::span own(values + row * given.step(), length * channels);
      require_usable(given, row, own, true);
      steps.add_row(own);
    }
  });
  std::move(steps).move_into(column);
}

void read_given_prose(const TypedColumn& given, Index first, Index count, Column& column) {
  require_type(given, true);
  given.require_one_value();
  StepRows<std::uint8_t> bytes;
  for (Index row = first; row < first + count; ++row) {
    bytes.add_row(prose_bytes(given.text(row), is_verbatim(column.reading)));
  }
  std::move(bytes).move_into(column);
}

}  // namespace

GivenCells::GivenCells(const Encoder& encoder, const Value& options)
    : encoder_(&encoder),
      missing_(missing_marks_of(options, encoder.column().name)),
      plan_{.name = wanted().name,
            .kind = wanted().kind,
            .decimal_comma = false,
            .unit = wanted().unit,
            .is_wide = true,
            .known = &wanted().texts} {
  if (const auto dates = option_texts(options, "dates"); !dates.empty() && !dates[0].empty()) {
    plan_.day_first = dates[0] == "day_first";
  }
  if (encoder.first_year() > 0) {
    plan_.first_year = encoder.first_year();
  }
  for (const std::string& text : wanted().texts) {
    known_.add(text);
  }
}

bool GivenCells::read(const TypedColumn& given, Index first, Index count, Column& column) {
  using Kind = Column::Kind;
  if (given.lengths != nullptr && column.kind != Kind::sequence) {
    throw file_error(given_source, 0, in_quotes(given.name) + " has lengths, but is no sequence",
                     "leave them out");
  }
  if (column.kind == Kind::array || column.kind == Kind::sequence || column.kind == Kind::prose) {
    (column.kind == Kind::array
         ? read_given_array
         : (column.kind == Kind::sequence ? read_given_steps : read_given_prose))(given, first,
                                                                                  count, column);
    return false;
  }
  given.require_one_value();
  values_.resize(count);
  bool is_alike = column.cells.data == values_.data();
  column.cells = {Cells::Type::f64, values_.data()};
  if (column.kind == Kind::text) {
    const std::vector<std::string> strange = read_categories(given, first, values_);
    is_alike = is_alike && strange.empty() && column.texts.size() == wanted().texts.size();
    column.texts.resize(wanted().texts.size());
    column.texts.insert(column.texts.end(), strange.begin(), strange.end());
    return is_alike;
  }
  const bool is_text = given.is_text();
  if (is_text) {
    read_quantities(given, first, values_);
  } else {
    read_numbers(given, first, values_);
  }
  if (const std::string_view unit = is_text ? plan_.unit : std::string_view();
      column.unit != unit) {
    column.unit = unit;
    return false;
  }
  return is_alike;
}

void GivenCells::read_numbers(const TypedColumn& given, Index first, std::span<double> out) const {
  given.require_kind(wanted().kind, given_source);
  given.copy_numbers(first, out, given_source);
  if (missing_.lists_values()) {
    std::ranges::replace_if(
        out, [this](double value) { return missing_.lists(value); }, NAN);
  }
}

void GivenCells::read_quantities(const TypedColumn& given, Index first,
                                 std::span<double> out) const {
  const QuantityReader reader(given_source, missing_);
  for (Index row = 0; row < std::ssize(out); ++row) {
    out[row] = reader.read(given.text(first + row), plan_, first + row + 1);
  }
}

std::vector<std::string> GivenCells::read_categories(const TypedColumn& given, Index first,
                                                     std::span<double> out) const {
  const Index known_count = std::ssize(wanted().texts);
  Dictionary others;
  const auto position_of = [&](std::string_view text) -> double {
    // A column that was empty in training is not read at all.
    if (text.empty() || known_count == 0) {
      return NAN;
    }
    const Index known = known_.find(text);
    return static_cast<double>(known >= 0 ? known : known_count + others.add(text));
  };
  for (Index row = 0; row < std::ssize(out); ++row) {
    if (!given.is_text()) {
      out[row] = position_of(given.spelled(first + row));
      continue;
    }
    // Nearly all are spelled as in training, and so need no checking or trimming.
    const std::string_view bytes = given.bytes(first + row);
    const Index known = bytes.empty() ? -1 : known_.find(bytes);
    out[row] = known >= 0 ? static_cast<double>(known) : position_of(given.text(first + row));
  }
  if (others.size() == 0) {
    return {};
  }
  TextMeanings meanings = interpret_texts(others.texts(), plan_, {}, missing_);
  for (double& position : out) {
    if (const auto offset = static_cast<double>(known_count); position >= offset) {
      position = offset + meanings.positions[static_cast<Index>(position - offset)];
    }
  }
  return std::move(meanings.texts);
}

}  // namespace netkiln
