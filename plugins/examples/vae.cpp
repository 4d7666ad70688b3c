#include <netkiln/plugin.hpp>

using netkiln::Index;

// The two parts that make an autoencoder variational. Both read one layer's output as the means
// of some Gaussians, followed by the logarithms of their variances.

static Index gaussians_in(Index width) {
  if (width % 2 != 0) {
    throw netkiln::InputError("it needs a mean and a log variance for each of the code's values",
                              "give the layer that it reads an even number of units");
  }
  return width / 2;
}

// It draws in evaluation too: the mean alone would make the loss look better than the bound is.
struct GaussianSample : netkiln::Layer {
  Index size = 0;

  static void describe(netkiln::Spec<GaussianSample>& spec) {
    spec.summary("Draws one value from each Gaussian.");
  }

  netkiln::Shape setup(netkiln::LayerSetup& setup) override {
    if (setup.input().rank() != 1) {
      throw netkiln::InputError("it needs a flat row", "put it after a dense layer");
    }
    size = gaussians_in(setup.input().size());
    setup.saved_per_row = size;
    return {size};
  }

  // pass.saved carries each draw's distance from its mean to backward.
  void forward(const netkiln::Pass& pass) const override {
    pass.random.fill_normal(pass.first_row * size, pass.saved.all());
    for (Index row = 0; row < pass.rows; ++row) {
      for (Index i = 0; i < size; ++i) {
        pass.saved(row, i) *= netkiln::portable::exp(pass.input()(row, size + i) / 2);
        pass.output(row, i) = pass.input()(row, i) + pass.saved(row, i);
      }
    }
  }

  void backward(const netkiln::Pass& pass) const override {
    for (Index row = 0; row < pass.rows; ++row) {
      for (Index i = 0; i < size; ++i) {
        pass.input_gradient()(row, i) = pass.output_gradient(row, i);
        pass.input_gradient()(row, size + i) =
            pass.output_gradient(row, i) * pass.saved(row, i) / 2;
      }
    }
  }

  // Optional, for `netkiln export`. The exported model draws numbers of its own.
  bool export_onnx(netkiln::OnnxNode& node) const override {
    const auto half = [&](Index first) {
      return node.add("Slice", {node.input(), node.integers({first}), node.integers({first + size}),
                                node.integers({1})});
    };
    const std::string deviation = node.add("Sqrt", {node.add("Exp", {half(size)})});
    const std::string noise = node.add("RandomNormalLike", {deviation});
    node.add("Add", {half(0), node.add("Mul", {deviation, noise})});
    return true;
  }
};

// A loss that needs no target is a penalty on its head's output.
struct GaussianKl : netkiln::Loss {
  Index size = 0;

  static void describe(netkiln::Spec<GaussianKl>& spec) {
    spec.summary("The Gaussians' Kullback-Leibler divergence from standard ones, in nats a row.");
  }

  bool needs_target() const override { return false; }
  netkiln::TargetKind reads(Index /*width*/) const override { return netkiln::TargetKind::numbers; }

  Index setup(const netkiln::Targets& output) override {
    size = gaussians_in(output.width);
    return output.width;
  }

  double evaluate(const netkiln::LossPass& pass) const override {
    double sum = 0;
    for (Index row = 0; row < pass.outputs.rows; ++row) {
      for (Index i = 0; i < size; ++i) {
        const float mean = pass.outputs(row, i);
        const float log_variance = pass.outputs(row, size + i);
        const float excess = netkiln::portable::expm1(log_variance);
        sum += (mean * mean + excess - log_variance) / 2;
        pass.gradient(row, i) = pass.scale * mean;
        pass.gradient(row, size + i) = pass.scale * excess / 2;
      }
    }
    return sum;
  }
};

NETKILN_PLUGIN(registry) {
  registry.add<GaussianSample>("gaussian_sample");
  registry.add<GaussianKl>("gaussian_kl");
}
