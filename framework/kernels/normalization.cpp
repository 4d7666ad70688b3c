#include <algorithm>
#include <netkiln/vector_math.hpp>

#include "kernels/arithmetic.hpp"
#include "kernels/onednn/operations.hpp"
#include "kernels/record.hpp"

namespace netkiln {
namespace {

template <class Term>
float mean_over(Index count, Term term) {
  return static_cast<float>(sum_over(count, term) / static_cast<double>(count));
}

}  // namespace

void normalize_rows(const Normalization& normalization, const Moments& moments, ConstTensor input,
                    Tensor output) {
  // For one row, calling oneDNN takes longer than the work.
  if (kernels::is_native() && input.rows > 1) {
    return onednn::normalize_rows(normalization, moments, input, output);
  }
  kernels::note("netkiln:portable");
  for (Index row = 0; row < input.rows; ++row) {
    const std::span<const float> x = input.row(row);
    const float mean = mean_over(input.width, [x](Index i) { return x[i]; });
    const float variance =
        mean_over(input.width, [x, mean](Index i) { return (x[i] - mean) * (x[i] - mean); });
    moments.mean[row] = mean;
    moments.variance[row] = variance;
    for_each_index(input.width, [=, y = output.row(row),
                                 scale = 1 / std::sqrt(variance + normalization.epsilon)](Index i) {
      y[i] = (x[i] - mean) * scale * normalization.weight[i] + normalization.bias[i];
    });
  }
}

void normalize_rows_backward(const Normalization& normalization, const Moments& moments,
                             ConstTensor input, ConstTensor output_gradient, Tensor input_gradient,
                             std::span<float> weight_gradient, std::span<float> bias_gradient) {
  if (kernels::is_native()) {
    return onednn::normalize_rows_backward(normalization, moments, input, output_gradient,
                                           input_gradient, weight_gradient, bias_gradient);
  }
  kernels::note("netkiln:portable");
  std::ranges::fill(weight_gradient, 0.0F);
  std::ranges::fill(bias_gradient, 0.0F);
  for (Index row = 0; row < input.rows; ++row) {
    const std::span<const float> dy = output_gradient.row(row);
    const float scale = 1 / std::sqrt(moments.variance[row] + normalization.epsilon);
    const auto standard = [x = input.row(row), mean = moments.mean[row], scale](Index i) {
      return (x[i] - mean) * scale;
    };
    const auto weighted = [dy, weight = normalization.weight](Index i) {
      return dy[i] * weight[i];
    };
    const float offset = mean_over(input.width, weighted);
    const float slope = mean_over(input.width, [=](Index i) { return weighted(i) * standard(i); });
    for_each_index(input.width, [=, dx = input_gradient.row(row)](Index i) {
      weight_gradient[i] += dy[i] * standard(i);
      bias_gradient[i] += dy[i];
      dx[i] = (weighted(i) - offset - standard(i) * slope) * scale;
    });
  }
}

}  // namespace netkiln
