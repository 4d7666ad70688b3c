#include "probe/subject.hpp"

#include "probe/finding.hpp"

namespace netkiln::probe {
namespace {

/// The layer's own first values, moved a little: zeros and ones would hide mistakes.
Values nudged_parameter(const ParameterSpec& parameter, Index number, const Registry& registry) {
  Values values(parameter.shape.size(), parameter.value);
  const Random random = Random(0, "probe parameter").fork(number);
  if (parameter.initializer) {
    // A layer may name an initializer that no option has bound to the registry.
    const Choice<Initializer> initializer(parameter.initializer.value(), registry);
    initializer.make()->fill(
        {values, parameter.shape, parameter.fan_in, parameter.fan_out, random.fork(0)});
  }
  Values nudges(values.size());
  random.fill_uniform(0, nudges);
  std::ranges::transform(values, nudges, values.begin(), [](float value, float uniform) {
    return value + (uniform - 0.5F) * (value == 0 ? 0.5F : value);
  });
  return values;
}

/// The first sequence is as long as can be, and the second as short.
void choose_lengths(Subject& subject) {
  const Layer& layer = *subject.layer;
  const bool has_steps = layer.sees() == Sees::sequences;
  const Index most = has_steps ? subject.setup.inputs[0][0] : 1;
  if (has_steps && layer.output_length(most) > 0 && layer.output_length(most) != subject.shape[0]) {
    throw Finding("its output is " + subject.shape.text() + ", but output_length gives " +
                  std::to_string(layer.output_length(most)) +
                  " steps; for an output without steps, return 0");
  }
  for (Index row = 0; row < subject.rows; ++row) {
    const Index length =
        row == 0 ? most : (row == 1 ? 1 : 1 + Random(0, "probe lengths").below(most, row));
    subject.totals.push_back(subject.totals.back() + length);
    subject.output_totals.push_back(
        subject.output_totals.back() +
        (has_steps ? std::max<Index>(layer.output_length(length), 1) : 1));
  }
}

void check_size(const Subject& subject) {
  constexpr double most_floats = 2e8;
  const auto floats = [](const Shape& shape) { return static_cast<double>(shape.size()); };
  double per_row = floats(subject.shape) +
                   floats({subject.totals[1], subject.setup.saved_per_row}) +
                   floats({subject.totals[1], subject.setup.scratch_per_row});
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

Shape Subject::input_row(std::size_t number) const {
  return layer->sees() == Sees::sequences ? setup.inputs[number].step() : setup.inputs[number];
}

Shape Subject::output_row() const {
  return layer->sees() == Sees::sequences && layer->output_length(totals[1]) > 0 ? shape.step()
                                                                                 : shape;
}

Subject make_subject(const Choice<Layer>& layer, const std::vector<Shape>& inputs, Index rows,
                     Index outputs_needed, Index vocabulary, bool is_generating) {
  Subject subject{.layer = layer.make(),
                  .setup = {.inputs = inputs,
                            .outputs_needed = outputs_needed,
                            .vocabulary = vocabulary,
                            .is_generating = is_generating},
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
  choose_lengths(subject);
  check_size(subject);
  for (std::size_t i = 0; i < subject.setup.inputs.size(); ++i) {
    Values& values = subject.inputs.emplace_back(random_values(
        subject.totals.back() * subject.input_row(i).size(), "input", static_cast<Index>(i)));
    for (Index at = 0; subject.layer->reads_indices() && at < std::ssize(values); ++at) {
      values[at] =
          static_cast<float>(Random(0, "probe indices").below(subject.setup.vocabulary, at));
    }
  }
  for (const ParameterSpec& parameter : subject.setup.parameters) {
    subject.parameters.push_back(
        nudged_parameter(parameter, std::ssize(subject.parameters), layer.registry()));
  }
  subject.output_gradient =
      random_values(subject.output_totals.back() * subject.output_row().size(), "output gradient");
  return subject;
}

Values random_values(Index count, std::string_view purpose, Index number) {
  Values values(count);
  Random(number, "probe", purpose).fill_normal(0, values);
  return values;
}

}  // namespace netkiln::probe
