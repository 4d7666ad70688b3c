#include <algorithm>
#include <memory>
#include <netkiln/matmul.hpp>
#include <stdexcept>

#include "onednn/narrow_matmul.hpp"
#include "onednn/primitive.hpp"
#include "onednn/small_matmul.hpp"

namespace netkiln {
namespace {

dnnl::memory::desc describe_matrix(ConstMatrix view) {
  return {{view.rows, view.columns}, onednn::f32, {view.row_stride, view.column_stride}};
}

onednn::Primitive make_matmul(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  dnnl::primitive_attr attributes = onednn::attributes();
  if (adds) {
    dnnl::post_ops sum;
    sum.append_sum();
    attributes.set_post_ops(sum);
  }
  const auto a = describe_matrix(left);
  const auto b = describe_matrix(right);
  const auto c = describe_matrix(product);
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul::primitive_desc description(onednn::engine(), a, b, c, attributes);
#else
  const dnnl::matmul::primitive_desc description({a, b, c}, attributes, onednn::engine());
#endif
  return {description, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
}

void run_matmul(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  const std::array<Index, 12> key{left.rows,           left.columns,       right.rows,
                                  right.columns,       product.rows,       product.columns,
                                  left.row_stride,     left.column_stride, right.row_stride,
                                  right.column_stride, product.row_stride, adds ? 1 : 0};
  onednn::cached(key, [&] { return make_matmul(left, right, product, adds); })(
      {left.data, right.data, product.data});
}

/// The kernels walk down an operand's lines without packing them. Lines that lie a large power of
/// two apart all fall into the same few cache sets, which halves the speed.
bool crowds_cache(Index stride) { return stride % 256 == 0; }

/// A copy of a matrix with contiguous rows, at a stride that does not crowd the cache.
ConstMatrix spread_copy(ConstMatrix view, std::vector<float>& storage) {
  constexpr Index line = 16;
  const Index stride = view.columns + (crowds_cache(view.columns) ? line : 0);
  storage.resize(std::max<std::size_t>(storage.size(), view.rows * stride + line));
  void* start = storage.data();
  std::size_t room = storage.size() * sizeof(float);
  auto* copy = static_cast<float*>(std::align(line * sizeof(float), sizeof(float), start, room));
  for (Index row = 0; row < view.rows; ++row) {
    std::copy_n(view.data + row * view.row_stride, view.columns, copy + row * stride);
  }
  return {copy, view.rows, view.columns, stride};
}

void multiply_large(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  constexpr Index uses_that_repay_a_copy = 32;
  constexpr Index panel_columns = 96;
  thread_local std::vector<float> left_storage;
  thread_local std::vector<float> right_storage;
  if (crowds_cache(left.column_stride) && right.columns >= uses_that_repay_a_copy) {
    left = spread_copy(left.transposed(), left_storage).transposed();
  }
  if (!crowds_cache(right.row_stride) || left.rows < uses_that_repay_a_copy) {
    run_matmul(left, right, product, adds);
    return;
  }
  for (Index first = 0; first < right.columns; first += panel_columns) {
    const Index count = std::min(panel_columns, right.columns - first);
    run_matmul(left, spread_copy(right.column_range(first, count), right_storage),
               product.column_range(first, count), adds);
  }
}

void multiply_matrices(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  if (left.columns != right.rows || left.rows != product.rows || right.columns != product.columns) {
    const auto text = [](ConstMatrix view) { return Shape{view.rows, view.columns}.text(); };
    throw std::invalid_argument("matmul: " + text(left) + " times " + text(right) +
                                " does not give " + text(product));
  }
  if (onednn::is_small_product(left, right)) {
    onednn::multiply_small(left, right, product, adds);
  } else if (!onednn::multiply_if_narrow(left, right, product, adds)) {
    multiply_large(left, right, product, adds);
  }
}

}  // namespace

void matmul(ConstMatrix left, ConstMatrix right, Matrix product) {
  multiply_matrices(left, right, product, false);
}

void matmul_add(ConstMatrix left, ConstMatrix right, Matrix product) {
  multiply_matrices(left, right, product, true);
}

}  // namespace netkiln
