#include <netkiln/layout.hpp>

#include "kernels/convolutions/runs.hpp"
#include "kernels/products/listing.hpp"
#include "kernels/record.hpp"

// In both forms, each weight's gradient is one chain over all pixels of all images.

namespace netkiln::kernels {
namespace {

thread_local Staging weight_sums_staging;
thread_local Staging gradient_staging;
thread_local Listing filter_listing;
thread_local std::vector<Index> pixel_places;

/// `sums` has a row for each channel of each tap. Each row of pixels is a stretch of the depth.
void add_dense_image(const Runs& runs, const float* padded, ConstMatrix gradient, Matrix sums) {
  const Unit& kernels = unit();
  const Index across = runs.image.out_width;
  const Index width = even_width(runs.filters, kernels.dense_columns, kernels.lanes);
  const Index at_once = std::clamp<Index>(kernels.dense_depth / across, 1, runs.image.out_height);
  pixel_places.resize(at_once);
  for (Index y = 0; y < at_once; ++y) {
    pixel_places[y] = y * runs.line;
  }
  if (runs.filters % kernels.lanes != 0) {
    gradient = copy_by_rows(gradient, gradient_staging);
  }
  Lookahead none;
  for (Index y = 0; y < runs.image.out_height; y += at_once) {
    const Stretches lines =
        Stretches(pixel_places).first(std::min(at_once, runs.image.out_height - y));
    for (Index first = 0; first < runs.filters; first += width) {
      for (Index run = 0; run < std::ssize(runs.starts); ++run) {
        const Matrix own = sums.row_range(run * runs.length, runs.length);
        const Product product{
            {padded + y * runs.line + runs.starts[run], runs.length, across, 1, runs.step},
            gradient.row_range(y * across, std::ssize(lines) * across),
            own,
            own};
        kernels.dense(product.columns(first, std::min(width, runs.filters - first)), lines, none);
      }
    }
  }
}

/// `sums` has a row for each filter.
void add_sparse_image(const Runs& runs, const float* padded, ConstMatrix gradient, Matrix sums) {
  const Unit& kernels = unit();
  const Index across = runs.image.out_width;
  const Index width =
      even_width(runs.length, std::min(kernels.sparse_columns, widest_sparse_run), kernels.lanes);
  constexpr Index cached_floats = 5000;
  const Index at_once =
      even_width(runs.image.out_height, std::max<Index>(cached_floats / runs.line, 1), 1);
  pixel_places.clear();
  for (Index y = 0; y < at_once; ++y) {
    for (Index x = 0; x < across; ++x) {
      pixel_places.push_back(y * runs.line + x * runs.step);
    }
  }
  filter_listing.take(gradient.transposed(), at_once * across, 1);
  Lookahead none;
  for (Index y = 0; y < runs.image.out_height; y += at_once) {
    const NonZeros list = filter_listing.layer(y * across);
    for (Index i = list.starts[0]; i < list.starts[runs.filters]; ++i) {
      list.offsets[i] = static_cast<std::int32_t>(pixel_places[list.offsets[i]]);
    }
    for (Index run = 0; run < std::ssize(runs.starts); ++run) {
      const Matrix own = sums.column_range(run * runs.length, runs.length);
      const Product product{
          {}, {padded + y * runs.line + runs.starts[run], 0, runs.length, 1}, own, own};
      for (Index first = 0; first < runs.length; first += width) {
        kernels.sparse(product.columns(first, std::min(width, runs.length - first)), list, none);
      }
    }
  }
}

/// A row for each channel of each tap, and a column for each filter.
ConstMatrix sum_weight_gradient(const Runs& runs, ConstTensor input, ConstTensor output_gradient) {
  const Index filters = runs.groups * runs.filters;
  if (runs.is_pointwise()) {
    const Matrix sums = weight_sums_staging.matrix(runs.depth, filters);
    multiply_chains({matrix(with_width(input, runs.channels)).transposed(),
                     matrix(with_width(output_gradient, filters)), sums});
    return sums;
  }
  const bool skips = runs.repays_skipping(output_gradient) && unit().all_finite(matrix(input));
  note(skips ? "netkiln:direct_sparse" : "netkiln:direct");
  const Matrix sums = skips ? weight_sums_staging.matrix(filters, runs.depth)
                            : weight_sums_staging.matrix(runs.depth, filters);
  std::fill_n(sums.data, sums.rows * sums.row_stride, 0.0F);
  float* padded = runs.is_bare() && !skips ? nullptr : runs.blank_image();
  for (Index number = 0; number < input.rows; ++number) {
    for (Index group = 0; group < runs.groups; ++group) {
      if (padded != nullptr) {
        runs.pad(&input(number, 0), group, padded);
      }
      const ConstMatrix gradient = runs.outputs(output_gradient, number, group);
      if (skips) {
        add_sparse_image(runs, padded, gradient,
                         sums.row_range(group * runs.filters, runs.filters));
      } else {
        add_dense_image(runs, padded == nullptr ? &input(number, 0) : padded, gradient,
                        sums.column_range(group * runs.filters, runs.filters));
      }
    }
  }
  return skips ? sums.transposed() : sums;
}

}  // namespace

void add_direct_weight_gradient(const Convolution& convolution, ConstTensor input,
                                ConstTensor output_gradient, float* weight_gradient) {
  const Runs runs(convolution);
  const ConstMatrix sums = sum_weight_gradient(runs, input, output_gradient);
  const WeightColumns columns(convolution);
  for (Index tap = 0; tap < runs.image.taps; ++tap) {
    unit().copy(sums.row_range(tap * runs.channels, runs.channels), columns.at_tap(tap));
  }
  columns.add_to(weight_gradient);
}

}  // namespace netkiln::kernels
