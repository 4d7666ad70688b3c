#include <netkiln/dropout_mask.hpp>
#include <netkiln/layout.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct DropoutLayer : Layer {
  float rate = 0.5F;

  static void describe(Spec<DropoutLayer>& spec) {
    spec.summary("In training, zeroes values at random and scales the rest by 1 / (1 - rate).");
    spec.option("rate", &DropoutLayer::rate, "The fraction of values to drop.")
        .at_least(0)
        .below(1);
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.scores = LayerSetup::Scores::keeps;
    setup.in_place = true;
    setup.backward_reads_input = false;
    setup.backward_reads_output = false;
    setup.keeps_zero_gradients = true;
    return setup.input();
  }

  void apply_mask(const Pass& pass, ConstTensor from, Tensor to) const {
    if (!pass.training) {
      copy_rows(from, to);
      return;
    }
    for (Index number = 0; number < pass.sequences.count; ++number) {
      const DropoutMask mask(rate, pass.random, pass.sequences.first + number);
      const ConstTensor x = pass.sequences.of(from, number);
      for_each_index(x.size(),
                     [=, y = pass.sequences.of(to, number)](Index i) { y[i] = x[i] * mask(i); });
    }
  }

  void forward(const Pass& pass) const override { apply_mask(pass, pass.input(), pass.output); }

  void backward(const Pass& pass) const override {
    apply_mask(pass, pass.output_gradient, pass.input_gradient());
  }

  bool export_onnx(OnnxNode& /*node*/) const override { return true; }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_dropout, registry) { registry.add<netkiln::DropoutLayer>("dropout"); }
