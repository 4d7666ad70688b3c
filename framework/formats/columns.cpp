#include <algorithm>
#include <cmath>
#include <netkiln/error.hpp>
#include <netkiln/examples.hpp>

namespace netkiln {
namespace {

/// The values of some columns, row after row.
template <class T>
LongArray<T> joined_values(const std::vector<const Column*>& columns, Index rows) {
  LongArray<T> values;
  for (Index row = 0; row < rows; ++row) {
    for (const Column* column : columns) {
      for (Index i = 0, size = column->shape.size(); i < size; ++i) {
        values.push_back(static_cast<T>(column->cells.at(row, i)));
      }
    }
  }
  return values;
}

std::vector<std::string> text_of_each_row(const Column* column, Index rows) {
  std::vector<std::string> texts(column != nullptr ? rows : 0);
  for (Index row = 0; row < std::ssize(texts); ++row) {
    const double position = column->cells.at(row);
    texts[row] = std::isnan(position) ? "" : column->texts[static_cast<Index>(position)];
  }
  return texts;
}

}  // namespace

std::vector<const Column*> RawRows::with(Column::Role role) const {
  std::vector<const Column*> found;
  for (const Column& column : columns) {
    if (column.role == role) {
      found.push_back(&column);
    }
  }
  return found;
}

const Column* RawRows::find(Column::Role role) const {
  const std::vector<const Column*> found = with(role);
  return found.empty() ? nullptr : found.front();
}

RawRows::operator Examples() const {
  using Role = Column::Role;
  const std::vector<const Column*> given = with(Role::input);
  if (given.empty()) {
    return {};
  }
  if (timeline.window > 0 || std::ranges::any_of(given, &Column::has_steps)) {
    throw InputError("these rows are texts or sequences, which Examples cannot hold",
                     "return them from 'open' in place of 'load'");
  }
  const bool is_table = given[0]->kind != Column::Kind::array;
  if (!is_table && given.size() > 1) {
    throw InputError("these rows have several inputs, and Examples hold one",
                     "return them from 'open' in place of 'load'");
  }
  Examples examples{.shape = is_table ? Shape{std::ssize(given)} : given[0]->shape,
                    .targets = joined_values<double>(with(Role::target), count),
                    .ids = text_of_each_row(find(Role::id), count),
                    .groups = text_of_each_row(find(Role::group), count),
                    .id_name = find(Role::id) != nullptr ? find(Role::id)->name : "",
                    .source = source};
  if (!is_table && given[0]->cells.type == Cells::Type::u8) {
    examples.bytes = joined_values<std::uint8_t>(given, count);
  } else {
    examples.inputs = joined_values<float>(given, count);
  }
  for (std::size_t i = 0; is_table && i < given.size(); ++i) {
    examples.columns.push_back({given[i]->name, given[i]->kind, given[i]->texts});
  }
  for (const Column* target : with(Role::target)) {
    examples.target_width = std::ssize(examples.targets) / count;
    examples.labels = target->texts;
    if (!target->name.empty()) {
      examples.target_names.push_back(target->name);
    }
  }
  return examples;
}

}  // namespace netkiln
