#include <algorithm>
#include <cstdint>
#include <netkiln/layout.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

/// Spreads one row's 64 random bits over its columns. Drawing each value from the table instead
/// would cost more than the layers around this one.
std::uint32_t dropout_bits(std::uint64_t key, std::uint32_t column) {
  std::uint32_t bits = column * 0x9E3779B1U + static_cast<std::uint32_t>(key);
  bits = (bits ^ (bits >> 16U)) * 0x85EBCA6BU + static_cast<std::uint32_t>(key >> 32U);
  bits = (bits ^ (bits >> 13U)) * 0xC2B2AE35U;
  return bits ^ (bits >> 16U);
}

struct DropoutLayer : Layer {
  float rate = 0.5F;

  static void describe(Spec<DropoutLayer>& spec) {
    spec.summary("In training, zeroes values at random and scales the rest by 1 / (1 - rate).");
    spec.option("rate", &DropoutLayer::rate, "The share of values to drop.").at_least(0).below(1);
  }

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
    const auto threshold = static_cast<std::uint32_t>(std::min(rate * 0x1p32, 0x1p32 - 1));
    const float scale = 1 / (1 - rate);
    for (Index row = 0; row < pass.rows; ++row) {
      const std::uint64_t key = pass.random.below(Index{1} << 62U, pass.first_row + row);
      for_each_index(from.width, [=, x = from.row(row), y = to.row(row)](Index i) {
        y[i] = x[i] * (dropout_bits(key, static_cast<std::uint32_t>(i)) < threshold ? 0.0F : scale);
      });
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
