#pragma once

#include <netkiln/tensor.hpp>

namespace netkiln {

/// A mean and a biased variance for each column, or for each row, of a tensor.
struct Moments {
  std::span<float> mean;
  std::span<float> variance;
};

/// A weight and a bias for each column: `(x - mean) / sqrt(variance + epsilon) × weight + bias`.
struct Normalization {
  std::span<const float> weight;
  std::span<const float> bias;
  float epsilon = 0;
};

/// Normalizes each row by its own moments, which it writes. On oneDNN, in this thread.
void normalize_rows(const Normalization& normalization, const Moments& moments, ConstTensor input,
                    Tensor output);
/// Sets all three gradients.
void normalize_rows_backward(const Normalization& normalization, const Moments& moments,
                             ConstTensor input, ConstTensor output_gradient, Tensor input_gradient,
                             std::span<float> weight_gradient, std::span<float> bias_gradient);

}  // namespace netkiln
