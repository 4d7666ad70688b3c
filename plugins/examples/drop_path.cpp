#include <netkiln/plugin.hpp>

using netkiln::Index;

// A layer with two inputs and with random numbers.
struct DropPath : netkiln::Layer {
  float rate = 0.1F;

  static void describe(netkiln::Spec<DropPath>& spec) {
    spec.summary("Adds a branch to a shortcut, and in training leaves it out of some rows.");
    spec.option("rate", &DropPath::rate, "The fraction of such rows.").at_least(0).below(1);
  }

  netkiln::Shape setup(netkiln::LayerSetup& setup) override {
    if (setup.inputs.size() != 2) {
      throw netkiln::InputError("it takes two inputs", "write inputs: [shortcut, branch]");
    }
    return netkiln::common_shape(setup);
  }

  // Read by the row's position in the batch, the draw is the same whichever thread has the row,
  // and the same again in backward.
  float branch_factor(const netkiln::Pass& pass, Index row) const {
    if (!pass.training) {
      return 1;
    }
    return pass.random.uniform(pass.first_row + row) < rate ? 0 : 1 / (1 - rate);
  }

  void forward(const netkiln::Pass& pass) const override {
    for (Index row = 0; row < pass.rows; ++row) {
      const float factor = branch_factor(pass, row);
      for (Index i = 0; i < pass.output.width; ++i) {
        pass.output(row, i) = pass.input(0)(row, i) + factor * pass.input(1)(row, i);
      }
    }
  }

  void backward(const netkiln::Pass& pass) const override {
    for (Index row = 0; row < pass.rows; ++row) {
      const float factor = branch_factor(pass, row);
      for (Index i = 0; i < pass.output_gradient.width; ++i) {
        pass.input_gradient(0)(row, i) = pass.output_gradient(row, i);
        pass.input_gradient(1)(row, i) = factor * pass.output_gradient(row, i);
      }
    }
  }

  // Optional, for `netkiln export`. An exported model only predicts, so no row is left out.
  bool export_onnx(netkiln::OnnxNode& node) const override {
    node.add("Add", node.inputs());
    return true;
  }
};

NETKILN_PLUGIN(registry) { registry.add<DropPath>("drop_path"); }
