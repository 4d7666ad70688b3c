#include "train/evaluation.hpp"

#include <numeric>

#include "train/meter.hpp"
#include "train/network.hpp"

namespace netkiln {

struct Evaluator::State {
  const Network& network;
  Index batch_rows;
  Plan plan;
  Meter meter;
  std::vector<Index> chosen;
  Buffer targets;

  explicit State(const Network& evaluated)
      : network(evaluated),
        batch_rows(evaluation_rows(network.model)),
        plan(network.model, network.loss.get(), batch_rows, network.experiment.seed),
        meter(network),
        chosen(batch_rows),
        targets(batch_rows * network.encoding.targets.width) {}

  void run(const Split& split, bool with_targets, const Visitor& visit) {
    const Gather gather = [&](Index first_row, Tensor inputs, std::span<float> /*scratch*/) {
      split.gather_inputs(std::span(chosen).subspan(first_row, inputs.rows), inputs);
    };
    for (Index first = 0; first < split.rows(); first += batch_rows) {
      const Index rows = std::min(batch_rows, split.rows() - first);
      std::iota(chosen.begin(), chosen.end(), first);
      Tensor truth;
      if (with_targets) {
        truth = {targets.data(), rows, network.encoding.targets.width};
        split.gather_targets(std::span(chosen).first(rows), truth);
      }
      const BatchLoss loss = plan.run({rows, gather, truth, first / batch_rows});
      const Predictions predictions = meter.interpret(plan.outputs(), truth);
      if (with_targets) {
        meter.add(loss, predictions);
      }
      if (visit) {
        visit(first, predictions);
      }
    }
  }
};

Evaluator::Evaluator(const Network& network) : state_(std::make_unique<State>(network)) {}
Evaluator::~Evaluator() = default;

Measurement Evaluator::measure(const Split& split, const Visitor& visit) {
  state_->run(split, true, visit);
  return state_->meter.take();
}

void Evaluator::predict(const Split& split, const Visitor& visit) {
  state_->run(split, false, visit);
}

}  // namespace netkiln
