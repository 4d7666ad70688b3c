#include "export/onnx_output.hpp"

#include <algorithm>
#include <cmath>

#include "train/decision.hpp"
#include "train/members.hpp"

namespace netkiln {
namespace {

/// An output cannot have the name of an input.
std::string output_name(const OnnxGraph& graph, const Network& network, const std::string& name) {
  return network.encoding.find_input(name) < 0 && !graph.has_input(name) ? name : name + ".output";
}

/// A plugin's loss may have a formula of its own, which shows only in its results.
void require_softmax(const Head& head, Index classes) {
  std::vector<float> own(classes);
  Random(0, "export").fill_normal(0, own);
  std::vector<float> softmax = own;
  head.loss->to_probabilities(own);
  head.loss->Loss::to_probabilities(softmax);
  if (!std::ranges::equal(own, softmax, [](float a, float b) { return std::abs(a - b) < 1e-5F; })) {
    const Choice<Loss>& loss = head.choice;
    throw InputError(
        "the loss '" + loss.type() +
            "' cannot be exported: its probabilities are not the softmax of the outputs",
        "load the run's model.safetensors instead", loss.place());
  }
}

/// Returns the scores before calibration.
std::string export_probabilities(OnnxGraph& graph, const Head& head) {
  const Index classes = head.target.targets.class_count();
  require_softmax(head, classes);
  if (head.positions() > 1) {
    graph.add("Reshape", {graph.result(), graph.integers({-1, head.needed})});
  }
  if (head.needed == 1) {
    // The one output is the second class's score, against 0 for the first.
    graph.add("Pad", {graph.result(), graph.integers({0, 1, 0, 0})});
  }
  std::string scores = graph.result();
  if (const auto& calibration = head.decision.calibration) {
    graph.add("Add", {graph.add("Mul", {scores, graph.scalar(calibration->scale)}),
                      graph.constant({classes}, calibration->shifts)});
  }
  graph.add("Softmax", {graph.result()}, {{"axis", Index{1}}});
  if (head.positions() > 1) {
    graph.add("Reshape", {graph.result(), graph.integers({-1, head.positions() * classes})});
  }
  return scores;
}

/// The class's number, where it is not simply the likeliest.
void export_decision(OnnxGraph& graph, const Network& network, const Head& head,
                     const std::string& scores, const std::string& probabilities) {
  if (const auto& threshold = head.decision.threshold) {
    const Index positive = head.target.targets.positive;
    const std::string own =
        graph.add("Gather", {probabilities, graph.integers({positive})}, {{"axis", Index{1}}});
    graph.add(positive == 1 ? "GreaterOrEqual" : "Less", {own, graph.scalar(*threshold)});
  } else if (predicts_by_weights(head)) {
    graph.add("ArgMax", {scores}, {{"axis", Index{1}}});
  } else {
    return;
  }
  graph.add_class_output(output_name(graph, network, headed_name(head.name(), "prediction")));
}

/// As average_members does.
void export_average(OnnxGraph& graph, const Head& head) {
  const auto mean = [&graph](const std::string& each) {
    return graph.add("ReduceMean", {each},
                     {{"axes", std::vector<Index>{1}}, {"keepdims", Index{0}}});
  };
  const auto log_of_mean = [&](const std::string& each) {
    return graph.add("Log", {graph.add("Max", {mean(each), graph.scalar(least_probability)})});
  };
  const std::string scores = graph.result();
  if (head.loss->applies() == "softmax") {
    log_of_mean(graph.add("Softmax", {scores}, {{"axis", Index{2}}}));
  } else if (head.loss->applies() == "sigmoid") {
    const std::string yes = log_of_mean(graph.add("Sigmoid", {scores}));
    graph.add("Sub", {yes, log_of_mean(graph.add("Sigmoid", {graph.add("Neg", {scores})}))});
  } else {
    mean(scores);
  }
}

void export_own_units(OnnxGraph& graph, const Head& head) {
  const TargetEncoding& target = head.target;
  if (target.is_wide()) {
    graph.cast(graph.result(), OnnxType::f64);
  }
  const Index repeats = head.positions() * (1 + std::ssize(target.targets.quantiles));
  for (const auto& [type, own] : {std::pair{"Mul", target.scale}, {"Add", target.offset}}) {
    std::vector<double> operand;
    for (Index i = 0; i < (own.size() > 1 ? repeats : 1); ++i) {
      operand.insert(operand.end(), own.begin(), own.end());
    }
    const std::vector<float> values(operand.begin(), operand.end());
    graph.add(type,
              {graph.result(), target.is_wide() ? graph.wide_constant(operand)
                                                : graph.constant({std::ssize(values)}, values)});
  }
}

}  // namespace

void export_output(OnnxGraph& graph, const Network& network, Index number) {
  const Head& head = network.heads[number];
  const Shape shape = averaged_shape(head, network.model.output(number).shape);
  Index width = shape.size();
  if (head.members > 0) {
    export_average(graph, head);
  }
  if (shape.is_image()) {
    graph.channels_last(graph.result());
  }
  if (shape.rank() > 1) {
    graph.add("Flatten", {graph.result()});
  }
  std::string scores;
  if (head.meaning == Head::Meaning::classes) {
    scores = export_probabilities(graph, head);
    width = head.positions() * head.target.targets.class_count();
  } else if (head.meaning == Head::Meaning::tags) {
    require_softmax(head, 2);
    graph.add("Sigmoid", {graph.result()});
  }
  if (!graph.lengths().empty()) {
    const std::string steps = graph.reshaped(graph.result(), {-1, shape[0], width / shape[0]});
    graph.add("Flatten", {graph.padded_with(steps, shape[0], NAN)});
  }
  if (!head.target.scale.empty()) {
    export_own_units(graph, head);
  }
  const std::string values = graph.result();
  const std::string name = head.name().empty() ? "output" : head.name();
  graph.add_output(output_name(graph, network, name), {width}, head.target.is_wide());
  export_decision(graph, network, head, scores, values);
}

}  // namespace netkiln
