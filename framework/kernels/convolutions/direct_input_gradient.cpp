#include <netkiln/layout.hpp>

#include "kernels/convolutions/runs.hpp"
#include "kernels/products/listing.hpp"
#include "kernels/record.hpp"

// Each value of the output's gradient adds its filter's weights to the runs under its pixel. A
// value of the image receives them for 64 filters at a time, run after run, and within a run from
// the right tap to the left. Both forms keep that order at any vector width.

namespace netkiln::kernels {
namespace {

constexpr Index filters_at_once = 64;

thread_local Listing pixel_listing;

/// Pieces of a step's length do not overlap along a row of pixels.
void add_runs(const Runs& runs, ConstMatrix gradient, ConstMatrix weights, float* target) {
  const Unit& kernels = unit();
  const Index across = runs.image.out_width;
  Lookahead none;
  for (Index piece = (runs.length - 1) / runs.step * runs.step; piece >= 0; piece -= runs.step) {
    const Index end = std::min(piece + runs.step, runs.length);
    const Index width = even_width(end - piece, kernels.dense_columns, kernels.lanes);
    for (Index first = piece; first < end; first += width) {
      const ConstMatrix panel = weights.column_range(first, std::min(width, end - first));
      for (Index y = 0; y < runs.image.out_height; ++y) {
        const Matrix sums{target + y * runs.line + first, across, panel.columns, runs.step};
        kernels.dense({gradient.row_range(y * across, across), panel, sums, sums}, one_stretch,
                      none);
      }
    }
  }
}

/// A column of pixels at a time, since their runs do not overlap and so need not wait for each
/// other.
void add_runs(const Runs& runs, NonZeros gradient, ConstMatrix weights, float* target) {
  const Unit& kernels = unit();
  const Index width =
      even_width(runs.length, std::min(kernels.sparse_columns, widest_sparse_run), kernels.lanes);
  Lookahead none;
  gradient.row_step = runs.image.out_width;
  for (Index first = (runs.length - 1) / width * width; first >= 0; first -= width) {
    const ConstMatrix panel = weights.column_range(first, std::min(width, runs.length - first));
    NonZeros column = gradient;
    for (Index x = 0; x < runs.image.out_width; ++x, ++column.starts) {
      const Matrix sums{target + x * runs.step + first, runs.image.out_height, panel.columns,
                        runs.line};
      kernels.sparse({{}, panel, sums, sums}, column, none);
    }
  }
}

}  // namespace

Index direct_backward_floats(const Convolution& convolution) {
  return packed_rows_size(convolution.filters, Runs(convolution).depth);
}

void pack_direct_backward(const Convolution& convolution, const float* weights, float* packed) {
  const Runs runs(convolution);
  const WeightColumns columns(convolution, weights);
  const Matrix target = packed_rows(packed, convolution.filters, runs.depth);
  for (Index tap = 0; tap < runs.image.taps; ++tap) {
    unit().copy(columns.at_tap(tap).transposed(),
                target.column_range(tap * runs.channels, runs.channels));
  }
}

void direct_input_gradient(const Convolution& convolution, ConstTensor output_gradient,
                           const float* packed, Tensor input_gradient) {
  const Runs runs(convolution);
  const ConstMatrix weights = packed_rows(packed, convolution.filters, runs.depth);
  if (runs.is_pointwise()) {
    multiply_chains({matrix(with_width(output_gradient, runs.filters)), weights,
                     matrix(with_width(input_gradient, runs.channels))});
    return;
  }
  const bool skips = runs.repays_skipping(output_gradient) && unit().all_finite(weights);
  note(skips ? "netkiln:direct_sparse" : "netkiln:direct");
  for (Index number = 0; number < output_gradient.rows; ++number) {
    for (Index group = 0; group < runs.groups; ++group) {
      const ConstMatrix gradient = runs.outputs(output_gradient, number, group);
      if (skips) {
        pixel_listing.take(gradient, filters_at_once, weights.row_stride);
      }
      float* padded = runs.blank_image();
      for (Index first = 0; first < runs.filters; first += filters_at_once) {
        const Index count = std::min(filters_at_once, runs.filters - first);
        for (Index run = 0; run < std::ssize(runs.starts); ++run) {
          const ConstMatrix own = weights.row_range(group * runs.filters + first, count)
                                      .column_range(run * runs.length, runs.length);
          float* target = padded + runs.starts[run];
          skips ? add_runs(runs, pixel_listing.layer(first), own, target)
                : add_runs(runs, gradient.column_range(first, count), own, target);
        }
      }
      runs.unpad(padded, group, &input_gradient(number, 0));
    }
  }
}

}  // namespace netkiln::kernels
