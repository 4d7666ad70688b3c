#include "data/shifted_target.hpp"

#include <algorithm>
#include <cmath>

#include "formats/numbers.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_rows_compared = 256;
/// With fewer changes from one step to the next, values may be equal by chance.
constexpr Index least_changes = 32;

/// `numbers` are those that a target's labels spell, if it has labels.
bool is_shifted_by(Index shift, const Column& input, const Column& target,
                   const std::vector<double>& numbers, std::span<const Index> rows) {
  Index changes = 0;
  for (const Index row : rows) {
    for (Index at = 0; at + shift < input.shape.size(); ++at) {
      const double cell = target.cells.at(row, at);
      if (std::isnan(cell)) {
        continue;
      }
      const double value = numbers.empty() ? cell : numbers[static_cast<Index>(cell)];
      if (static_cast<float>(value) != static_cast<float>(input.cells.at(row, at + shift))) {
        return false;
      }
      changes += input.cells.at(row, at) != input.cells.at(row, at + shift) ? 1 : 0;
    }
  }
  return changes >= least_changes;
}

}  // namespace

std::string input_shifted_in(const Column& target, const RawRows& data,
                             std::span<const Index> rows) {
  std::vector<double> numbers;
  for (std::size_t i = 0; target.shape.size() > 1 && i < target.texts.size(); ++i) {
    numbers.push_back(plain_number(target.texts[i]).value_or(NAN));
  }
  rows = rows.first(std::min(rows.size(), most_rows_compared));
  for (const Column* input : data.with(Column::Role::input)) {
    const Shape& shape = input->shape;
    const bool is_alike = input->kind == Column::Kind::array && shape.rank() <= 2 &&
                          shape[0] == target.shape[0] && shape.size() == target.shape.size();
    for (Index steps = 1; is_alike && steps < shape[0]; ++steps) {
      if (is_shifted_by(steps * shape.step().size(), *input, target, numbers, rows)) {
        return input->field;
      }
    }
  }
  return {};
}

}  // namespace netkiln
