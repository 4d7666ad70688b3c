// Two components that see more than one process's share of the work.

#include <cmath>
#include <netkiln/plugin.hpp>

using netkiln::Index;
using netkiln::Pass;

/// Subtracts the mean of the batch before.
struct LastBatchMean : netkiln::Layer {
  static void describe(netkiln::Spec<LastBatchMean>& spec) { spec.summary("For tests."); }

  netkiln::Shape setup(netkiln::LayerSetup& setup) override {
    setup.parameters.push_back({.name = "mean", .shape = {1}, .learned = false});
    return setup.input();
  }

  void forward(const Pass& pass) const override {
    for (Index i = 0; i < pass.output.size(); ++i) {
      pass.output[i] = pass.input()[i] - pass.parameters[0][0];
    }
  }

  void backward(const Pass& pass) const override {
    for (Index i = 0; i < pass.output.size(); ++i) {
      pass.input_gradient()[i] = pass.output_gradient[i];
    }
  }

  void update_state(const Pass& pass) const override {
    float sum = 0;
    for (const float value : pass.input().all()) {
      sum += value;
    }
    pass.parameters[0][0] = sum / static_cast<float>(pass.input().size());
  }
};

/// Moves each whole tensor by the learning rate, against its momentum.
struct UnitStep : netkiln::Optimizer {
  static void describe(netkiln::Spec<UnitStep>& spec) {
    spec.summary("For tests.");
    describe_rates(spec);
  }

  int state_count() const override { return 1; }

  void update(const netkiln::Update& update) const override {
    const std::span<float> momentum = update.state[0];
    double squares = 1e-12;
    for (Index i = 0; i < update.size(); ++i) {
      momentum[i] = momentum[i] / 2 + update.gradient[i];
      squares += momentum[i] * momentum[i];
    }
    for (Index i = 0; i < update.size(); ++i) {
      update.weights[i] -=
          static_cast<float>(update.learning_rate / std::sqrt(squares)) * momentum[i];
    }
  }
};

NETKILN_PLUGIN(registry) {
  registry.add<LastBatchMean>("last_batch_mean");
  registry.add<UnitStep>("unit_step");
}
