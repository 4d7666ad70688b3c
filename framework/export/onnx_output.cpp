#include "export/onnx_output.hpp"

#include <algorithm>
#include <cmath>

namespace netkiln {
namespace {

/// A plugin's loss may have a formula of its own, which shows only in its results.
void require_softmax(const Network& network, Index classes) {
  std::vector<float> own(classes);
  Random(0, "export").fill_normal(0, own);
  std::vector<float> softmax = own;
  network.loss->to_probabilities(own);
  network.loss->Loss::to_probabilities(softmax);
  if (!std::ranges::equal(own, softmax, [](float a, float b) { return std::abs(a - b) < 1e-5F; })) {
    const Choice<Loss>& loss = network.experiment.loss;
    throw InputError(
        "the loss '" + loss.type() +
            "' cannot be exported: its probabilities are not the softmax of the outputs",
        "load the run's model.safetensors instead", loss.place());
  }
}

void export_probabilities(OnnxGraph& graph, Index outputs) {
  if (outputs == 1) {
    // The one output is the second class's score, against 0 for the first.
    graph.add("Pad", {graph.result(), graph.integers({0, 1, 0, 0})});
  }
  graph.add("Softmax", {graph.result()}, {{"axis", Index{1}}});
}

void apply_per_column(OnnxGraph& graph, const std::string& type,
                      const std::vector<double>& operand) {
  const std::vector<float> values(operand.begin(), operand.end());
  graph.add(type, {graph.result(), graph.constant({std::ssize(values)}, values)});
}

}  // namespace

Index export_output(OnnxGraph& graph, const Network& network) {
  const Shape& shape = network.model.output().shape;
  if (shape.rank() == 3) {
    graph.channels_last(graph.result());
  }
  if (shape.rank() > 1) {
    graph.add("Flatten", {graph.result()});
  }
  const Encoding& encoding = network.encoding;
  if (network.loss && encoding.targets.kind == TargetKind::classes) {
    require_softmax(network, encoding.targets.class_count());
    export_probabilities(graph, shape.size());
    return encoding.targets.class_count();
  }
  if (network.loss && !network.loss->applies().empty()) {
    // Several yes-or-no targets, each with a score of its own.
    require_softmax(network, 2);
    graph.add("Sigmoid", {graph.result()});
  }
  if (!encoding.target_scale.empty()) {
    apply_per_column(graph, "Mul", encoding.target_scale);
    apply_per_column(graph, "Add", encoding.target_offset);
  }
  return shape.size();
}

}  // namespace netkiln
