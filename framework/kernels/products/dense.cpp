#include "kernels/products/products.hpp"

// The right side is cut into panels of a few vectors' width. Each is copied to where it stays in
// the cache, and then meets all rows of the left side.

namespace netkiln::kernels {
namespace {

constexpr Index first_level_floats = 8192;
/// A weight gradient over very many rows reads both sides from memory. So many rows of each stay in
/// the second-level cache, even where they lie a power of two apart.
constexpr Index streamed_depth = 192;

thread_local Staging dense_left_staging;
thread_local Staging dense_panel_staging;

/// Each step of a transposed side is on another cache line, so one that many panels meet is turned.
bool repays_turning(ConstMatrix left, Index columns, Index lanes) {
  return left.column_stride > 2 * floats_per_line && left.columns > 64 && columns >= 16 * lanes;
}

bool serves_as_panel(ConstMatrix right, Index rows, Index lanes) {
  const bool stays = crowds_cache(right.row_stride)
                         ? right.rows * right.row_stride <= first_level_floats
                         : right.row_stride < 256 || right.rows <= 64;
  return right.column_stride == 1 && (right.columns & (lanes - 1)) == 0 && (stays || rows <= 8);
}

/// Narrow rows that follow each other are stored in whole vectors, each over the last one's spill.
/// Returns how many rows that does.
Index multiply_with_spills(const Product& product, const Unit& kernels) {
  const auto& [left, right, result, start] = product;
  const Index width = round_up(result.columns, floats_per_line);
  if (result.row_stride != result.columns || result.columns >= floats_per_line ||
      result.columns < 3 || result.rows < 32 || start.row_stride != 0 || kernels.lanes != 8) {
    return 0;
  }
  std::array<float, floats_per_line> bias{};
  std::copy_n(start.data, start.data == nullptr ? 0 : result.columns, bias.begin());
  const Index rows = (result.rows - 8) / 6 * 6;
  Lookahead none;
  kernels.dense({left.row_range(0, rows),
                 right,
                 {result.data, rows, result.columns > 8 ? width : 8, result.row_stride},
                 {bias.data(), rows, width, 0}},
                one_stretch, none);
  return rows;
}

/// The whole right side stays in the first-level cache.
void multiply_small(Product product, const Unit& kernels) {
  if (product.right.column_stride != 1 || (product.right.columns & (kernels.lanes - 1)) != 0) {
    product.right = copy_by_rows(product.right, dense_panel_staging);
  }
  if (const Index done = multiply_with_spills(product, kernels); done > 0) {
    product.left = product.left.row_range(done, product.left.rows - done);
    product.result = product.result.row_range(done, product.left.rows);
  }
  Lookahead none;
  kernels.dense(product, one_stretch, none);
}

/// Half of the rows ask for the next panel, and the others for a part of the next left side.
void multiply_before_turning(const Product& product, Lookahead& panel, Lookahead& left) {
  const Index half = product.left.rows / 12 * 6;
  for (const Index first : {Index{0}, half}) {
    const Index count = first == 0 ? half : product.left.rows - half;
    const ConstMatrix start = product.start;
    unit().dense({product.left.row_range(first, count), product.right,
                  product.result.row_range(first, count),
                  start.data == nullptr ? start : start.row_range(first, count)},
                 one_stretch, first == 0 ? panel : left);
  }
}

}  // namespace

void multiply_dense(const Product& product) {
  const Unit& kernels = unit();
  const ConstMatrix right = product.right;
  if (right.rows * roomy_stride(right.columns) <= first_level_floats) {
    return multiply_small(product, kernels);
  }
  const bool streams_left = product.left.rows >= 48 && right.rows > kernels.dense_depth &&
                            repays_turning(product.left, right.columns, kernels.lanes);
  const Index most_depth =
      product.left.rows == 1 ? 64 : (streams_left ? streamed_depth : kernels.dense_depth);
  const Index depth = even_width(right.rows, most_depth, floats_per_line);
  const Index width =
      even_width(right.columns, product.left.rows == 1 ? 8 * kernels.lanes : kernels.dense_columns,
                 kernels.lanes);
  for (Index top = 0; top < right.rows; top += depth) {
    Product layer = product.depths(top, std::min(depth, right.rows - top));
    if (repays_turning(layer.left, right.columns, kernels.lanes)) {
      layer.left = copy_by_rows(layer.left, dense_left_staging);
    }
    const Index deeper = streams_left ? std::min(depth, right.rows - top - depth) : 0;
    Lookahead next_left =
        deeper > 0 ? Lookahead(product.left.column_range(top + depth, deeper)) : Lookahead();
    for (Index first = 0; first < right.columns; first += width) {
      Lookahead next = panel_after(right, {top, depth, first, width});
      Product part = layer.columns(first, std::min(width, right.columns - first));
      if (!serves_as_panel(part.right, part.left.rows, kernels.lanes)) {
        part.right = copy_by_rows(part.right, dense_panel_staging);
      }
      deeper > 0 ? multiply_before_turning(part, next, next_left)
                 : kernels.dense(part, one_stretch, next);
    }
  }
}

}  // namespace netkiln::kernels
