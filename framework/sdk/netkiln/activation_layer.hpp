#pragma once

#include <netkiln/activation.hpp>
#include <netkiln/layer.hpp>

namespace netkiln {

/// A layer that applies one of oneDNN's functions, whose derivative needs the input.
template <Activation function>
struct ActivationLayer : Layer {
  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.backward_reads_output = false;
    setup.keeps_zero_gradients = true;
    return setup.input();
  }

  void forward(const Pass& pass) const override {
    activate(function, pass.input(), pass.output, pass.precision);
  }

  void backward(const Pass& pass) const override {
    activate_backward(function, pass.input(), pass.output_gradient, pass.input_gradient(),
                      pass.precision);
  }
};

}  // namespace netkiln
