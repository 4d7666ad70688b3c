#include "formats/sniff/spelled_quantities.hpp"

#include <algorithm>

#include "formats/sniff/column_survey.hpp"
#include "formats/sniff/kinds.hpp"
#include "formats/spelling.hpp"
#include "formats/table/quantity_reader.hpp"

namespace netkiln {

std::optional<ColumnSchema> find_spelled_quantities(const TypedColumn& column) {
  constexpr std::size_t most_looked_at = 2000;
  std::vector<std::string> texts;
  ColumnSurvey survey;
  for (std::size_t i = 0; i < std::min(column.texts.size(), most_looked_at); ++i) {
    survey.add(0, texts.emplace_back(trimmed(column.texts[i])));
  }
  const bool are_amounts =
      survey.holds_measures() || (survey.has_fraction && survey.different_numbers.are_many());
  if (column.is_category || survey.kind() == Column::Kind::text ||
      (survey.kind() == Column::Kind::number && !are_amounts)) {
    return std::nullopt;
  }
  ColumnSchema schema{.is_quantity = true};
  try {
    sniff_kind(texts, {}, given_source, schema);
    schema.decimal_comma = false;
    const MissingMarks none({});
    for (const std::string& text : texts) {
      QuantityReader(given_source, none).read(text, schema, 0);
    }
  } catch (const InputError&) {
    return std::nullopt;
  }
  return schema;
}

std::vector<FoundOption> sniff_typed_options(const TypedTable& table) {
  std::vector<FoundOption> found{
      {"categorical", Value::list()},
      {"numeric", Value::list(), "texts that spell dates, times or amounts"}};
  for (const TypedColumn& column : table.columns) {
    const Value name = Value::of_text(std::string(column.name));
    if (std::ranges::count(table.columns, column.name, &TypedColumn::name) > 1) {
      continue;
    }
    if (column.is_category) {
      found[0].value.items.push_back(name);
    } else if (const std::optional<ColumnSchema> plan = find_spelled_quantities(column)) {
      found[1].value.items.push_back(name);
      if (plan->day_first) {
        found.push_back({"dates", Value::of_text(*plan->day_first ? "day_first" : "month_first")});
      }
    }
  }
  std::erase_if(found, [](const FoundOption& option) {
    return option.value.is_list() && option.value.items.empty();
  });
  return found;
}

}  // namespace netkiln
