#include <netkiln/activation_layer.hpp>
#include <netkiln/onnx.hpp>

namespace netkiln {
namespace {

struct SoftplusLayer : ActivationLayer<Activation::softplus> {
  static void describe(Spec<SoftplusLayer>& spec) {
    spec.summary("log(1 + exp(x)), a smooth ReLU.");
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Softplus", {node.input()});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_softplus, registry) { registry.add<netkiln::SoftplusLayer>("softplus"); }
