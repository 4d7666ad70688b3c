#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "data/dataset_settings.hpp"
#include "data/examples.hpp"
#include "data/fit.hpp"
#include "data/init/draft.hpp"

namespace netkiln {
namespace {

constexpr Index most_image_channels = 4;

void study_npz(const Examples& train, Draft& draft) {
  Shape& shape = draft.shape;
  const float largest = largest_input(train, all_rows(train));
  if (shape.rank() == 1 && train.bytes.empty()) {
    draft.infer("standardize", Value::of_boolean(true), "each column is standardized");
  } else if (largest > 10 || (largest > 0 && largest < 0.1F)) {
    const float range = largest > 127 && largest <= 255 ? 255 : largest;
    draft.infer("scale", Value::of_number(1 / range), fmt::format("the values reach {:g}", range));
  }
  if (shape.rank() == 3 && shape[0] <= most_image_channels && shape[2] > most_image_channels) {
    draft.infer("channels_first", Value::of_boolean(true), "the rows are " + shape.text());
    shape = {shape[1], shape[2], shape[0]};
  }
  draft.is_image = (shape.rank() == 2 || shape.rank() == 3) && shape[0] >= 8 && shape[1] >= 8;
}

}  // namespace

void study_arrays(const InitRequest& request, const Registry& registry, Draft& draft) {
  const Choice<Dataset> dataset = with_settings(draft.dataset, {}, registry);
  const Data data = dataset.make()->load({[](Index /*width*/) { return TargetKind::classes; }});
  std::ranges::for_each(data.notes, note);
  draft.rows = data.train.rows();
  draft.shape = data.train.shape;
  draft.has_validation = data.validation.rows() > 0;
  draft.has_test = data.test.rows() > 0;
  choose_task(data.train, request, draft);
  if (dataset.type() == "npz") {
    study_npz(data.train, draft);
    return;
  }
  draft.is_image = true;
  draft.infer("size", OptionTraits<Pair>::write({draft.shape[0], draft.shape[1]}),
              fmt::format("pictures are resized to {}×{}", draft.shape[0], draft.shape[1]));
  draft.infer("channels", Value::of_integer(draft.shape[2]),
              draft.shape[2] == 1 ? "grey" : "colour");
}

}  // namespace netkiln
