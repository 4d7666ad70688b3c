#include "data/encoding.hpp"

#include <algorithm>
#include <cmath>

#include "data/encoders/kinds.hpp"
#include "data/statistics.hpp"

namespace netkiln {

Shape InputEncoding::shape() const {
  Shape joined{0};
  for (const auto& column : columns) {
    joined.dims[0] += column->shape().size();
  }
  if (steps > 0) {
    return {steps, joined[0]};
  }
  return columns.size() == 1 ? columns[0]->shape() : joined;
}

std::optional<std::vector<TableNumber>> InputEncoding::numbers() const {
  if (steps > 0 || is_array() || shape().rank() != 1) {
    return {};
  }
  std::vector<TableNumber> found;
  Index first = 0;
  for (const auto& column : columns) {
    if (const std::optional<Index> bins = column->bins()) {
      found.push_back({first, *bins});
    }
    first += column->shape().size();
  }
  return found;
}

bool TargetEncoding::is_wide() const {
  for (std::size_t i = 0; i < offset.size(); ++i) {
    if (std::abs(offset[i]) > 1024 * scale[i]) {
      return true;
    }
  }
  return false;
}

void Encoding::add(std::shared_ptr<const Encoder> encoder) {
  const std::string& name = encoder->column().field;
  if (find_input(name) < 0) {
    inputs.push_back({name, {}});
  }
  inputs[find_input(name)].columns.push_back(std::move(encoder));
}

Index Encoding::find_input(const std::string& name) const {
  const auto found = std::ranges::find(inputs, name, &InputEncoding::name);
  return found == inputs.end() ? -1 : found - inputs.begin();
}

NewRows Encoding::new_rows(bool with_targets) const {
  NewRows wanted{{.file_columns = file_columns}, with_targets};
  std::vector<Column>& columns = wanted.like.columns;
  for (const InputEncoding& input : inputs) {
    for (const auto& encoder : input.columns) {
      columns.push_back(encoder->column());
      if (encoder->first_year() > 0) {
        wanted.first_years.emplace_back(columns.back().name, encoder->first_year());
      }
    }
  }
  const Index input_count = std::ssize(columns);
  for (const TargetEncoding& target : targets) {
    const bool is_one = target.columns.size() == 1;
    const bool is_label = is_one && target.shape.size() == 1 && !target.targets.classes.empty();
    for (const std::string& name : target.columns) {
      if (std::ranges::count(columns.begin() + input_count, columns.end(), name, &Column::name) ==
          0) {
        columns.push_back(
            {.name = name,
             .kind = is_label || !target.labels.empty() ? Column::Kind::text : Column::Kind::number,
             .texts = target.targets.classes,
             .role = Column::Role::target,
             .shape = is_one && !forecast && target.labels.empty() ? target.shape : Shape{1}});
      }
    }
  }
  if (!id_name.empty()) {
    columns.push_back({.name = id_name, .kind = Column::Kind::text, .role = Column::Role::id});
  }
  if (with_targets && !weight_name.empty() && !file_columns.empty()) {
    columns.push_back({.name = weight_name, .role = Column::Role::weight});
  }
  return wanted;
}

std::shared_ptr<const Encoder> plain_array(const std::string& input, const Shape& shape) {
  const Column column{.name = input == Column().field ? "" : input,
                      .kind = Column::Kind::array,
                      .field = input,
                      .shape = shape};
  std::vector<Diagnostic> none;
  return fit_array({column, {}, {}, 0, 0, false, none});
}

}  // namespace netkiln
