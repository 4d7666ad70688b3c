#include "probe/probe_steps.hpp"

#include "probe/layer_run.hpp"

namespace netkiln::probe {
namespace {

Labelled evaluated(const Subject& subject, Manner manner = {}) {
  manner.training = manner.backward = false;
  return run_layer(subject, manner).output;
}

void check_each_step_alike(const Choice<Layer>& choice, const Subject& whole) {
  const std::string fault =
      "it says Sees::steps, but a sequence's steps give another answer as rows";
  std::vector<Shape> inputs;
  for (const Shape& input : whole.setup.inputs) {
    if (input.rank() != 2 || input[0] != whole.setup.inputs[0][0]) {
      return;
    }
    inputs.push_back(input.step());
  }
  Subject steps = make_subject(choice, inputs, whole.rows * whole.setup.inputs[0][0],
                               whole.setup.outputs_needed, whole.setup.vocabulary);
  steps.inputs = whole.inputs;
  const Labelled expected = evaluated(whole);
  const Values found = evaluated(steps).values;
  if (found.size() != expected.values.size()) {
    throw Finding(fault + ": its output is then " + steps.shape.text());
  }
  expect_same(expected, found, Match::close, fault);
}

/// Each sequence's later half is changed, and the steps before it must not notice.
void check_causal(Subject& subject) {
  const Sequences sequences = subject.sequences();
  if (subject.totals != subject.output_totals) {
    throw Finding("setup promises is_causal, but the output has other lengths than the input");
  }
  const auto later_steps = [&](Values& values, Index number) {
    const Index width = std::ssize(values) / sequences.steps();
    const Tensor steps = sequences.of(Tensor{values.data(), sequences.steps(), width}, number);
    return steps.all().subspan((steps.rows + 1) / 2 * width);
  };
  Labelled expected = evaluated(subject);
  const std::vector<Values> original = subject.inputs;
  for (Values& input : subject.inputs) {
    for (Index number = 0; number < sequences.count; ++number) {
      std::ranges::fill(later_steps(input, number), 0.0F);
    }
  }
  Values found = evaluated(subject).values;
  subject.inputs = original;
  for (Index number = 0; number < sequences.count; ++number) {
    std::ranges::copy(later_steps(found, number), later_steps(expected.values, number).begin());
  }
  expect_same(expected, found, Match::close,
              "setup promises is_causal, but a later step changes an earlier one");
}

void check_generating(const Choice<Layer>& choice, const Subject& whole) {
  const LayerSetup& setup = whole.setup;
  Subject subject =
      make_subject(choice, setup.inputs, whole.rows, setup.outputs_needed, setup.vocabulary, true);
  subject.inputs = whole.inputs;
  const auto* sliced = dynamic_cast<const SlicedLayer*>(subject.layer.get());
  const Manner manner{.continuing = subject.layer->sees() == Sees::sequences,
                      .slicing = sliced != nullptr ? sliced->slice(1, 1) : Slicing()};
  expect_same(evaluated(whole), evaluated(subject, manner).values, Match::close,
              "it gives another answer as `generate` runs it (go on from pass.past, with what is "
              "in pass.kept)");
}

}  // namespace

void check_steps(const Choice<Layer>& choice, Subject& subject) {
  const Sees sees = subject.layer->sees();
  const bool is_causal = sees == Sees::sequences && subject.setup.is_causal;
  if (sees == Sees::steps) {
    check_each_step_alike(choice, subject);
  } else if (is_causal) {
    check_causal(subject);
  }
  if (sees == Sees::steps || (is_causal && subject.setup.kept)) {
    check_generating(choice, subject);
  }
}

}  // namespace netkiln::probe
