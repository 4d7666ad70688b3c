#include <netkiln/activation_layer.hpp>
#include <netkiln/onnx.hpp>
#include <numbers>

namespace netkiln {
namespace {

struct GeluLayer : ActivationLayer<Activation::gelu> {
  static void describe(Spec<GeluLayer>& spec) {
    spec.summary("x times the normal distribution's CDF at x, in its exact form.");
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string scaled =
        node.add("Div", {node.input(), node.scalar(std::numbers::sqrt2_v<float>)});
    const std::string twice_cdf = node.add("Add", {node.add("Erf", {scaled}), node.scalar(1)});
    node.add("Mul", {node.add("Mul", {node.input(), twice_cdf}), node.scalar(0.5F)});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_gelu, registry) { registry.add<netkiln::GeluLayer>("gelu"); }
