#include <netkiln/plugin.hpp>

// A layer that gives only its forward pass. Its gradients and its ONNX form are derived from that.
struct GatedLinearUnit : netkiln::FormulaLayer {
  netkiln::Index units = 32;
  netkiln::Choice<netkiln::Initializer> weight_init{"xavier_uniform"};

  static void describe(netkiln::Spec<GatedLinearUnit>& spec) {
    spec.summary("A gated linear unit: (x W + a) * sigmoid(x V + b).");
    spec.option("units", &GatedLinearUnit::units, "How many outputs.").at_least(1).at_most(1e6);
    spec.option("weight_init", &GatedLinearUnit::weight_init, "What W and V start from.");
  }

  netkiln::Expression expand(netkiln::Expansion& layer) const override {
    const netkiln::Expression x = layer.input();
    const netkiln::Index inputs = x.size(-1).fixed();
    const auto weight = layer.parameter({.name = "weight",
                                         .shape = {2 * units, inputs},
                                         .initializer = weight_init,
                                         .fan_in = inputs,
                                         .fan_out = 2 * units});
    const auto bias = layer.parameter({.name = "bias", .shape = {2 * units}});
    const auto both = x.matmul(weight.transpose(0, 1)) + bias;
    return both.slice(-1, 0, units) * both.slice(-1, units, units).apply("sigmoid");
  }
};

NETKILN_PLUGIN(registry) { registry.add<GatedLinearUnit>("glu"); }
