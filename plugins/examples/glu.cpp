#include <netkiln/plugin.hpp>

using netkiln::Index;
using netkiln::matrix;

// A layer on the SDK's matrix product. One product gives a row's values and then its gates.
struct GatedLinearUnit : netkiln::Layer {
  Index units = 32;
  netkiln::Choice<netkiln::Initializer> weight_init{"xavier_uniform"};

  static void describe(netkiln::Spec<GatedLinearUnit>& spec) {
    spec.summary("A gated linear unit: (x W + a) * sigmoid(x V + b).");
    spec.option("units", &GatedLinearUnit::units, "How many outputs.").at_least(1).at_most(1e6);
    spec.option("weight_init", &GatedLinearUnit::weight_init, "What W and V start from.");
  }

  bool flattens_input() const override { return true; }

  netkiln::Shape setup(netkiln::LayerSetup& setup) override {
    const Index inputs = setup.input().size();
    setup.parameters.push_back({.name = "weight",
                                .shape = {2 * units, inputs},
                                .initializer = weight_init,
                                .fan_in = inputs,
                                .fan_out = 2 * units});
    setup.parameters.push_back({.name = "bias", .shape = {2 * units}});
    setup.saved_per_row = 2 * units;
    setup.scratch_per_row = 2 * units;
    setup.flops = 4.0 * static_cast<double>(units * inputs);
    return {units};
  }

  // pass.saved carries the values and the opened gates to backward.
  void forward(const netkiln::Pass& pass) const override {
    const auto weight = matrix(pass.parameters[0], 2 * units, pass.input().width);
    const auto bias = pass.parameters[1];
    netkiln::matmul(matrix(pass.input()), weight.transposed(), matrix(pass.saved));
    for (Index row = 0; row < pass.rows; ++row) {
      for (Index unit = 0; unit < units; ++unit) {
        float& value = pass.saved(row, unit);
        float& gate = pass.saved(row, units + unit);
        value += bias[unit];
        gate = 1 / (1 + netkiln::portable::exp(-gate - bias[units + unit]));
        pass.output(row, unit) = value * gate;
      }
    }
  }

  void backward(const netkiln::Pass& pass) const override {
    const netkiln::Tensor product_gradient{pass.scratch.data(), pass.rows, 2 * units};
    const auto bias_gradient = pass.parameter_gradients[1];
    for (Index row = 0; row < pass.rows; ++row) {
      for (Index unit = 0; unit < units; ++unit) {
        const float gate = pass.saved(row, units + unit);
        const float by_value = pass.output_gradient(row, unit) * gate;
        const float by_gate = by_value * pass.saved(row, unit) * (1 - gate);
        product_gradient(row, unit) = by_value;
        product_gradient(row, units + unit) = by_gate;
        bias_gradient[unit] += by_value;
        bias_gradient[units + unit] += by_gate;
      }
    }
    const Index inputs = pass.input().width;
    netkiln::matmul(matrix(product_gradient), matrix(pass.parameters[0], 2 * units, inputs),
                    matrix(pass.input_gradient()));
    netkiln::matmul_add(matrix(product_gradient).transposed(), matrix(pass.input()),
                        matrix(pass.parameter_gradients[0], 2 * units, inputs));
  }

  // Optional: the same function in ONNX operators, for `netkiln export`.
  bool export_onnx(netkiln::OnnxNode& node) const override {
    const std::string rows = node.add("Flatten", {node.input()});
    const std::string product =
        node.add("Gemm", {rows, node.parameter(0), node.parameter(1)}, {{"transB", Index{1}}});
    const auto half = [&](Index first) {
      return node.add("Slice", {product, node.integers({first}), node.integers({first + units}),
                                node.integers({1})});
    };
    node.add("Mul", {half(0), node.add("Sigmoid", {half(units)})});
    return true;
  }
};

NETKILN_PLUGIN(registry) { registry.add<GatedLinearUnit>("glu"); }
