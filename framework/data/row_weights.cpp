#include "data/row_weights.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {

void require_weights(const RawRows& set, std::span<const Index> rows, const std::string& part) {
  // Within these, a batch's sum and its inverse fit 32 bits.
  constexpr double lightest = 1e-30;
  constexpr double heaviest = 1e20;
  const Column* column = set.find(Column::Role::weight);
  if (column == nullptr || rows.empty()) {
    return;
  }
  double total = 0;
  for (const Index row : rows) {
    const double weight = column->cells.at(row);
    if (weight != 0 && !(weight >= lightest && weight <= heaviest)) {
      throw file_error(
          set.source, 0,
          fmt::format("the weight {} of row {}, not counting a header, is {}",
                      in_quotes(column->name), with_commas(row + 1),
                      std::isnan(weight) ? "missing" : fmt::format("{:g}", weight)),
          fmt::format("give each row a weight from {:g} to {:g}, or 0 if it is not to count",
                      lightest, heaviest));
    }
    total += weight;
  }
  if (total == 0) {
    throw file_error(set.source, 0,
                     fmt::format("the weight {} is 0 in all the {}", in_quotes(column->name), part),
                     "give some a weight above 0, or name another column in dataset.weight");
  }
}

}  // namespace netkiln
