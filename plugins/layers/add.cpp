#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct AddLayer : Layer {
  static void describe(Spec<AddLayer>& spec) {
    spec.summary("The sum of two or more inputs of one shape.");
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.in_place = true;
    setup.backward_reads_input = false;
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return common_shape(setup);
  }

  void forward(const Pass& pass) const override {
    ConstTensor sum = pass.input();
    for (const ConstTensor& term : pass.inputs.subspan(1)) {
      for_each_index(term.size(),
                     [sum, term, y = pass.output](Index i) { y[i] = sum[i] + term[i]; });
      sum = pass.output;
    }
  }

  void backward(const Pass& pass) const override {
    for (const Tensor& gradient : pass.input_gradients) {
      copy_rows(pass.output_gradient, gradient);
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    node.add("Sum", node.inputs());
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_add, registry) { registry.add<netkiln::AddLayer>("add"); }
