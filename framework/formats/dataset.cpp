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

}  // namespace netkiln
