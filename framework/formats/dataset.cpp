#include <algorithm>
#include <netkiln/dataset.hpp>

#include "formats/file_lists.hpp"

namespace netkiln {

RawData::RawData(Data data)
    : train(std::move(data.train).as_columns(data.scale)),
      validation(std::move(data.validation).as_columns(data.scale)),
      test(std::move(data.test).as_columns(data.scale)),
      max_categories(data.max_categories),
      bins(data.bins),
      files(std::move(data.files)),
      notes(std::move(data.notes)) {}

RawData::operator Data() const {
  const Column* input = train.find(Column::Role::input);
  return {train, validation,         test, input != nullptr ? input->scale : 1, max_categories,
          bins,  found_paths(*this), notes};
}

TargetKind DataRequest::reads(Index width) const {
  const bool wants_classes = std::ranges::any_of(
      targets, [](const auto& target) { return target.second == TargetKind::classes; });
  return width == 1 && wants_classes ? TargetKind::classes : TargetKind::numbers;
}

Data Dataset::load(const DataRequest& /*request*/) const {
  throw InputError("the dataset gives no rows", "define its method 'load' or 'open'");
}

Reading DataRequest::reading_of(const std::string& input) const {
  if (new_rows != nullptr) {
    const std::vector<const Column*> trained = new_rows->like.with(Column::Role::input);
    for (const Column* column : trained) {
      if (column->field == input || trained.size() == 1) {
        return column->reading;
      }
    }
  }
  for (const auto& [name, reading] : readings) {
    if (name == input || name.empty()) {
      return reading;
    }
  }
  return {};
}

}  // namespace netkiln
