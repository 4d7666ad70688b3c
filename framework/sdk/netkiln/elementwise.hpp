#pragma once

#include <netkiln/layer.hpp>
#include <netkiln/vectorize.hpp>
#include <utility>

namespace netkiln {

/// Makes a layer of a struct with `float value(float) const` and `float derivative(float) const`.
/// The struct may also have `validate`, `export_onnx` and `static constexpr bool
/// surrogate_gradient`.
template <class Function>
class ElementwiseLayer final : public Layer {
 public:
  explicit ElementwiseLayer(Function function) : function_(std::move(function)) {}

  void validate() const override {
    if constexpr (requires { function_.validate(); }) {
      function_.validate();
    }
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    setup.backward_reads_output = false;
    if constexpr (requires { Function::surrogate_gradient; }) {
      setup.surrogate_gradient = Function::surrogate_gradient;
    }
    setup.keeps_zero_gradients = true;
    return setup.input();
  }

  void forward(const Pass& pass) const override {
    for_each_index(pass.output.size(), [&f = function_, x = pass.input(),
                                        y = pass.output](Index i) { y[i] = f.value(x[i]); });
  }

  void backward(const Pass& pass) const override {
    for_each_index(pass.output_gradient.size(),
                   [&f = function_, x = pass.input(), dy = pass.output_gradient,
                    dx = pass.input_gradient()](Index i) { dx[i] = dy[i] * f.derivative(x[i]); });
  }

  bool export_onnx(OnnxNode& node) const override {
    if constexpr (requires { function_.export_onnx(node); }) {
      return function_.export_onnx(node);
    } else {
      return false;
    }
  }

 private:
  Function function_;
};

}  // namespace netkiln
