#include <netkiln/vector_math.hpp>

#include "kernels/arithmetic.hpp"
#include "kernels/onednn/operations.hpp"
#include "kernels/record.hpp"
#include "kernels/unit.hpp"

namespace netkiln {
namespace {

/// A function's value and slope. The compiler drops whichever a loop does not use.
struct Tangent {
  float value;
  float slope;
};

/// Left as a call, it would keep the loop scalar.
[[gnu::always_inline]] inline Tangent gelu_at(float x) {
  constexpr float root_of_half = std::numbers::sqrt2_v<float> / 2;
  const float size = std::abs(x) > 10 ? 10 : std::abs(x);
  const float curve = vector_exp(-0.5F * size * size);
  const float bell = size == 10 ? 0 : curve;
  const float tail = 0.5F * bell * portable::detail::scaled_erfc(size * root_of_half);
  const float share = x < 0 ? tail : 1 - tail;
  return {x * share, share + x * bell * (root_of_half * std::numbers::inv_sqrtpi_v<float>)};
}

/// Beside matmuls in int16, the usual GELU would be a sixth of a transformer's step.
bool takes_fused_gelu(Activation function, Precision precision) {
  const bool takes = function == Activation::gelu && precision == Precision::int16;
  if (takes) {
    kernels::note("netkiln:gelu");
  }
  return takes;
}

/// oneDNN's SiLU takes longer than the plain loop.
bool takes_onednn(Activation function) {
  return kernels::is_native() && function != Activation::silu;
}

template <class Use>
void with_function(Activation function, const Use& use) {
  kernels::note("netkiln:portable");
  switch (function) {
    case Activation::elu:
      return use([](float x) {
        const float rise = portable::expm1(x > 0 ? 0 : x);
        return Tangent{x > 0 ? x : rise, rise + 1};
      });
    case Activation::gelu:
      return use([](float x) { return gelu_at(x); });
    case Activation::sigmoid:
      return use([](float x) {
        const float y = portable::sigmoid(x);
        return Tangent{y, y * (1 - y)};
      });
    case Activation::silu:
      return use([](float x) {
        const float gate = portable::sigmoid(x);
        return Tangent{x * gate, gate * (1 + x * (1 - gate))};
      });
    case Activation::softplus:
      return use([](float x) {
        return Tangent{(x < 0 ? 0 : x) + portable::log1p(vector_exp(-std::abs(x))),
                       portable::sigmoid(x)};
      });
    case Activation::tanh:
      return use([](float x) {
        const float y = portable::tanh(x);
        return Tangent{y, 1 - y * y};
      });
  }
}

}  // namespace

void activate(Activation function, ConstTensor input, Tensor output, Precision precision) {
  if (takes_fused_gelu(function, precision)) {
    return kernels::unit().gelu(input.data, output.data, input.size());
  }
  if (takes_onednn(function)) {
    return onednn::activate(function, input, output);
  }
  with_function(function, [&](auto at) {
    for_each_index(input.size(), [=](Index i) { output[i] = at(input[i]).value; });
  });
}

void activate_backward(Activation function, ConstTensor input, ConstTensor output_gradient,
                       Tensor input_gradient, Precision precision) {
  if (takes_fused_gelu(function, precision)) {
    return kernels::unit().gelu_backward(input.data, output_gradient.data, input_gradient.data,
                                         input.size());
  }
  if (takes_onednn(function)) {
    return onednn::activate_backward(function, input, output_gradient, input_gradient);
  }
  with_function(function, [&](auto at) {
    for_each_index(input.size(),
                   [=](Index i) { input_gradient[i] = output_gradient[i] * at(input[i]).slope; });
  });
}

void softmax_rows(ConstTensor input, Tensor output) {
  if (kernels::is_native()) {
    return onednn::softmax_rows(input, output);
  }
  kernels::note("netkiln:portable");
  for (Index row = 0; row < input.rows; ++row) {
    const std::span<const float> x = input.row(row);
    const std::span<float> y = output.row(row);
    // Shares too small to matter are zeros, since their products would be denormal.
    for_each_index(input.width, [x, y, highest = largest_of(x)](Index i) {
      const float gap = x[i] - highest;
      const float share = vector_exp(gap);
      y[i] = gap < -50 ? 0 : share;
    });
    const auto scale = static_cast<float>(1 / sum_over(input.width, [y](Index i) { return y[i]; }));
    for_each_index(input.width, [y, scale](Index i) { y[i] *= scale; });
  }
}

}  // namespace netkiln
