#include "kernels/products/listing.hpp"
#include "kernels/products/products.hpp"

// A row's sums stay in registers, and each factor that is not zero picks a row of the panel. Every
// multiplication thus loads a vector, so the panel must stay in the first-level cache.

namespace netkiln::kernels {
namespace {

constexpr Index widest_panel = 128;

thread_local Listing stamped_listing;
thread_local Listing passing_listing;
thread_local Staging sparse_panel_staging;
thread_local Staging sparse_sums_staging;

}  // namespace

void multiply_sparse(const Product& product) {
  const Unit& kernels = unit();
  const ConstMatrix right = product.right;
  const Index width =
      even_width(right.columns, std::min(kernels.sparse_columns, widest_panel), kernels.lanes);
  // Slices of about the same width get the same stride and depth, and so share a listing.
  const Index stride = round_up(width, 2 * floats_per_line);
  const Index depth = even_width(right.rows, panel_floats() / stride / 16 * 16, 16);
  Listing& listing = product.left.stamp == 0 ? passing_listing : stamped_listing;
  listing.take(product.left, depth, stride);
  const Matrix sums{sparse_sums_staging.room_for(product.left.rows * stride), product.left.rows, 0,
                    stride};
  for (Index first = 0; first < right.columns; first += width) {
    const Product strip = product.columns(first, std::min(width, right.columns - first));
    for (Index top = 0; top < right.rows; top += depth) {
      Product part = strip.depths(top, std::min(depth, right.rows - top));
      const Matrix panel{sparse_panel_staging.room_for(depth * stride), part.right.rows,
                         part.right.columns, stride};
      kernels.copy(part.right, panel);
      part.right = panel;
      if (top > 0) {
        part.start = sums.column_range(0, panel.columns);
      }
      if (top + depth < right.rows) {
        part.result = sums.column_range(0, panel.columns);
      }
      // Zero times NaN or infinity must not be skipped.
      if (kernels.all_finite({panel.data, panel.rows, stride, stride})) {
        Lookahead next = top + depth < right.rows
                             ? Lookahead(strip.right.row_range(
                                   top + depth, std::min(depth, right.rows - top - depth)))
                             : Lookahead();
        kernels.sparse(part, listing.layer(top), next);
      } else {
        multiply_dense(part);
      }
    }
  }
}

}  // namespace netkiln::kernels
