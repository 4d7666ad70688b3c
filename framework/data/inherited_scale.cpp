#include "data/inherited_scale.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace netkiln {
namespace {

struct ArrayRange {
  explicit ArrayRange(const InputEncoding& input)
      : scale(input.columns[0]->adjustment().scale),
        largest(save_encoder(*input.columns[0]).at("largest").get<float>()) {}

  float scale;
  /// Of the values as the file has them.
  float largest;
};

bool are_within(float factor, float one, float other) {
  return one < factor * other && other < factor * one;
}

std::optional<Diagnostic> compare_ranges(const ArrayRange& before, const ArrayRange& now,
                                         const Experiment& experiment) {
  const bool are_stored_alike = are_within(2, before.largest, now.largest);
  const float reached = before.largest * before.scale;
  const float reaches = now.largest * now.scale;
  // A `run` layer gives its input the scale that it needs.
  if (reached == 0 || reaches == 0 || (are_stored_alike && experiment.model.weights.empty()) ||
      (are_stored_alike ? are_within(1.01F, before.scale, now.scale)
                        : are_within(50, reached, reaches))) {
    return std::nullopt;
  }
  const Value* option = experiment.dataset.value().find("scale");
  Diagnostic found{
      .message = fmt::format("the starting weights were trained on inputs up to {:g}, with the "
                             "scale {:g}, but these reach {:g}, with the scale {:g}",
                             reached, before.scale, reaches, now.scale),
      .hint = option != nullptr
                  ? fmt::format("set dataset.scale={}",
                                are_stored_alike ? before.scale : reached / now.largest)
                  : "start from a run that was trained on this dataset's scale",
      .place = experiment.place("model.weights"),
      .severity = "warning"};
  if (are_stored_alike && option != nullptr && !option->place.source) {
    throw InputError(found.message,
                     fmt::format("{}, or dataset.scale={} if that is meant", found.hint, now.scale),
                     found.place);
  }
  return found;
}

}  // namespace

float ratio_of_scales(const InputEncoding& earlier, const InputEncoding& now) {
  const ArrayRange before(earlier);
  const ArrayRange own(now);
  return are_within(2, before.largest, own.largest) ? before.scale / own.scale : 1;
}

std::optional<Diagnostic> compare_scales(const Encoding& earlier, const Encoding& encoding,
                                         const Experiment& experiment) {
  const bool has_one_input = earlier.inputs.size() == 1 && encoding.inputs.size() == 1;
  for (const InputEncoding& input : encoding.inputs) {
    const Index position = has_one_input ? 0 : earlier.find_input(input.name);
    if (position < 0 || !input.is_array() || !earlier.inputs[position].is_array()) {
      continue;
    }
    if (auto found =
            compare_ranges(ArrayRange(earlier.inputs[position]), ArrayRange(input), experiment)) {
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace netkiln
