#include "probe/subject.hpp"

namespace netkiln::probe {
namespace {

/// The layer's own first values, moved a little: zeros and ones would hide mistakes.
Values nudged_parameter(const ParameterSpec& parameter, Index number) {
  Values values(parameter.shape.size(), parameter.value);
  const Random random = Random(0, "probe parameter").fork(number);
  if (parameter.initializer) {
    parameter.initializer.make()->fill(
        {values, parameter.shape, parameter.fan_in, parameter.fan_out, random.fork(0)});
  }
  Values nudges(values.size());
  random.fill_uniform(0, nudges);
  std::ranges::transform(values, nudges, values.begin(), [](float value, float uniform) {
    return value + (uniform - 0.5F) * (value == 0 ? 0.5F : value);
  });
  return values;
}

void check_size(const Subject& subject) {
  constexpr double most_floats = 2e8;
  const auto floats = [](const Shape& shape) { return static_cast<double>(shape.size()); };
  double per_row = floats(subject.shape) + static_cast<double>(subject.setup.saved_per_row) +
                   static_cast<double>(subject.setup.scratch_per_row);
  for (const Shape& input : subject.setup.inputs) {
    per_row += floats(input);
  }
  double total =
      per_row * static_cast<double>(subject.rows) + static_cast<double>(subject.setup.scratch);
  for (const ParameterSpec& parameter : subject.setup.parameters) {
    total += floats(parameter.shape);
  }
  if (total > most_floats) {
    throw InputError("it is too large to check, with over 200 million values");
  }
}

}  // namespace

Subject make_subject(const Choice<Layer>& layer, const std::vector<Shape>& inputs, Index rows,
                     Index outputs_needed) {
  Subject subject{.layer = layer.make(),
                  .setup = {.inputs = inputs, .outputs_needed = outputs_needed},
                  .rows = rows};
  if (subject.layer->flattens_input()) {
    for (Shape& input : subject.setup.inputs) {
      input = {input.size()};
    }
  }
  subject.shape = subject.layer->setup(subject.setup);
  if (subject.shape.rank() == 0 || std::ranges::min(subject.shape.dims) < 1) {
    throw InputError("its output, " + subject.shape.text() + ", has no values");
  }
  check_size(subject);
  for (const Shape& input : inputs) {
    subject.inputs.push_back(
        random_values(rows * input.size(), "input", std::ssize(subject.inputs)));
  }
  for (const ParameterSpec& parameter : subject.setup.parameters) {
    subject.parameters.push_back(nudged_parameter(parameter, std::ssize(subject.parameters)));
  }
  subject.output_gradient = random_values(rows * subject.shape.size(), "output gradient");
  return subject;
}

Values random_values(Index count, std::string_view purpose, Index number) {
  Values values(count);
  Random(number, "probe", purpose).fill_normal(0, values);
  return values;
}

}  // namespace netkiln::probe
