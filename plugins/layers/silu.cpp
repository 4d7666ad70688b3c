#include <netkiln/activation_layer.hpp>
#include <netkiln/onnx.hpp>

namespace netkiln {
namespace {

struct SiluLayer : ActivationLayer<Activation::silu> {
  static void describe(Spec<SiluLayer>& spec) {
    spec.summary("x × sigmoid(x), also known as swish.");
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Mul", {node.input(), node.add("Sigmoid", {node.input()})});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_silu, registry) { registry.add<netkiln::SiluLayer>("silu"); }
