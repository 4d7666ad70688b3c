#include <netkiln/layout.hpp>

#include "kernels/convolutions/runs.hpp"
#include "kernels/record.hpp"

namespace netkiln::kernels {
namespace {

Index direct_floats(const Convolution& convolution) {
  return packed_rows_size(Runs(convolution).depth, convolution.filters);
}

/// A row for each channel of each tap.
void pack_direct(const Convolution& convolution, const float* weights, float* packed) {
  const Runs runs(convolution);
  const WeightColumns columns(convolution, weights);
  const Matrix target = packed_rows(packed, runs.depth, convolution.filters);
  for (Index tap = 0; tap < runs.image.taps; ++tap) {
    unit().copy(columns.at_tap(tap), target.row_range(tap * runs.channels, runs.channels));
  }
}

void convolve_image(const Runs& runs, const float* padded, ConstMatrix weights, ConstMatrix bias,
                    Matrix output) {
  const Unit& kernels = unit();
  const Index across = runs.image.out_width;
  const Index width = even_width(runs.filters, kernels.dense_columns, kernels.lanes);
  const Index at_once = std::max<Index>(kernels.dense_depth / runs.length, 1);
  Lookahead none;
  for (Index first = 0; first < runs.filters; first += width) {
    for (Index run = 0; run < std::ssize(runs.starts); run += at_once) {
      const Stretches some =
          runs.starts.subspan(run, std::min(at_once, std::ssize(runs.starts) - run));
      const ConstMatrix panel =
          weights.row_range(run * runs.length, std::ssize(some) * runs.length);
      for (Index y = 0; y < runs.image.out_height; ++y) {
        const Matrix sums = output.row_range(y * across, across);
        const Product product{{padded + y * runs.line, across, runs.length, runs.step},
                              panel,
                              sums,
                              run == 0 ? bias : sums};
        kernels.dense(product.columns(first, std::min(width, runs.filters - first)), some, none);
      }
    }
  }
}

void convolve_direct(const Convolution& convolution, ConstTensor input, const float* packed,
                     const float* bias, Tensor output) {
  note("netkiln:direct");
  const Runs runs(convolution);
  const ConstMatrix weights = packed_rows(packed, runs.depth, convolution.filters);
  if (runs.is_pointwise()) {
    const Matrix pixels = matrix(with_width(output, runs.filters));
    multiply_chains({matrix(with_width(input, runs.channels)),
                     weights,
                     pixels,
                     {bias, pixels.rows, pixels.columns, 0}});
    return;
  }
  float* padded = runs.is_bare() ? nullptr : runs.blank_image();
  for (Index number = 0; number < input.rows; ++number) {
    for (Index group = 0; group < runs.groups; ++group) {
      if (padded != nullptr) {
        runs.pad(&input(number, 0), group, padded);
      }
      const Index first = group * runs.filters;
      convolve_image(runs, padded == nullptr ? &input(number, 0) : padded,
                     weights.column_range(first, runs.filters),
                     {bias == nullptr ? bias : bias + first, 1, runs.filters, 0},
                     runs.outputs(output, number, group));
    }
  }
}

}  // namespace

const ForwardMethod direct_forward{direct_floats, pack_direct, convolve_direct};
const BackwardMethod direct_backward{direct_backward_floats, pack_direct_backward,
                                     direct_input_gradient, add_direct_weight_gradient};

}  // namespace netkiln::kernels
