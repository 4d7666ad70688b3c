#include "predict/shuffled_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace netkiln {
namespace {

bool is_list_of_quantities(const Encoding& encoding, const InputEncoding& input) {
  constexpr Index most_values = 2000;
  const Shape shape = input.shape();
  return input.is_array() && shape.rank() == 1 && shape[0] > 1 && shape[0] <= most_values &&
         !encoding.vocabularies.contains(input.name);
}

}  // namespace

std::vector<EncodedColumn> encoded_columns(const Encoding& encoding) {
  std::vector<EncodedColumn> columns;
  std::map<std::string, std::size_t> named_earlier;
  for (Index number = 0; number < std::ssize(encoding.inputs); ++number) {
    const InputEncoding& input = encoding.inputs[number];
    const Index period = input.shape().size() / std::max<Index>(input.steps, 1);
    if (is_list_of_quantities(encoding, input)) {
      const std::string stem = encoding.inputs.size() == 1 ? "column" : input.name;
      for (Index i = 0; i < period; ++i) {
        columns.push_back({fmt::format("{}_{}", stem, i + 1), {{number, i, 1, period}}});
      }
      continue;
    }
    // One column may feed several inputs, but two of a name in one input are two columns.
    std::map<std::string, std::size_t> named_here;
    Index first = 0;
    for (const auto& encoder : input.columns) {
      const std::string& name =
          encoder->column().name.empty() ? input.name : encoder->column().name;
      const std::size_t position =
          named_earlier.contains(name) ? named_earlier.at(name) : columns.size();
      if (position == columns.size()) {
        columns.push_back({name});
      }
      named_here.emplace(name, position);
      columns[position].stretches.push_back({number, first, encoder->shape().size(), period});
      first += encoder->shape().size();
    }
    named_earlier.merge(named_here);
  }
  return columns;
}

bool ShuffledRows::changes(Index input) const {
  return std::ranges::count(column_.stretches, input, &EncodedColumn::Stretch::input) > 0;
}

void ShuffledRows::gather_input(Index input, std::span<const Index> chosen, Tensor values) const {
  ChosenRows::gather_input(input, chosen, values);
  if (!changes(input)) {
    return;
  }
  std::vector<float> given(values.size());
  donors_.gather_input(input, chosen, {given.data(), values.rows, values.width});
  for (const EncodedColumn::Stretch& stretch : column_.stretches) {
    for (Index at = stretch.first; stretch.input == input && at < values.size();
         at += stretch.period) {
      std::copy_n(&given[at], stretch.width, &values[at]);
    }
  }
}

void ShuffledRows::gather_lengths(Index input, std::span<const Index> chosen,
                                  std::span<Index> lengths) const {
  changes(input) ? donors_.gather_lengths(input, chosen, lengths)
                 : ChosenRows::gather_lengths(input, chosen, lengths);
}

}  // namespace netkiln
