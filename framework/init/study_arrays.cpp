#include <fmt/format.h>

#include "data/encoders/kinds.hpp"
#include "data/statistics.hpp"
#include "init/draft.hpp"
#include "support/messages.hpp"

namespace netkiln {

void study_arrays(const RawData& data, Draft& draft) {
  constexpr Index most_image_channels = 4;
  const std::vector<const Column*> inputs = data.train.with(Column::Role::input);
  const Column& input = *inputs[0];
  Shape& shape = draft.shape = input.shape;
  const float largest = largest_value(input, all_rows(data.train.count));
  if (shape.rank() == 1 && input.cells.type != Cells::Type::u8) {
    draft.infer("standardize", Value::of_boolean(true), "each column is standardized");
  } else if (input.scale == 1 && (largest > 10 || (largest > 0 && largest < 0.1F))) {
    const float range = largest > 127 && largest <= 255 ? 255 : largest;
    draft.infer("scale", Value::of_number(1 / range), fmt::format("the values reach {:g}", range));
  }
  if (shape.rank() == 3 && shape[0] <= most_image_channels && shape[2] > most_image_channels &&
      draft.dataset.has("channels_first")) {
    draft.infer("channels_first", Value::of_boolean(true), "the rows are " + shape.text());
    shape = {shape[1], shape[2], shape[0]};
  }
  draft.is_image = inputs.size() == 1 && (shape.rank() == 2 || shape.rank() == 3) &&
                   shape[0] >= 8 && shape[1] >= 8;
  for (std::size_t i = 0; i < inputs.size() && inputs.size() > 1; ++i) {
    draft.inputs.push_back(inputs[i]->field);
  }
  for (const DraftTarget& target : draft.targets) {
    if (target.is_picture && target.task == Task::classes && !draft.is_image) {
      throw file_error(data.train.source, 0,
                       target.reason +
                           ", but init writes a model with a class for each pixel only for one "
                           "input, an image of at least 8×8",
                       inputs.size() > 1
                           ? "list only the image in dataset.inputs and add the other inputs to "
                             "the model by hand, or leave that target out"
                           : "write the model by hand, or leave that target out");
    }
  }
}

}  // namespace netkiln
