#include <algorithm>
#include <netkiln/layout.hpp>

namespace netkiln {
namespace {

/// Reads each row as a `height` × `width` matrix, in tiles that stay in the cache.
void transpose_each_row(Index height, Index width, ConstTensor from, Tensor to) {
  constexpr Index tile = 16;
  for (Index row = 0; row < from.rows; ++row) {
    const float* source = &from(row, 0);
    float* target = &to(row, 0);
    for (Index top = 0; top < height; top += tile) {
      const Index bottom = std::min(top + tile, height);
      for (Index x = 0; x < width; ++x) {
#pragma GCC unroll 4
        for (Index y = top; y < bottom; ++y) {
          target[x * height + y] = source[y * width + x];
        }
      }
    }
  }
}

}  // namespace

const Shape& common_shape(const LayerSetup& setup) {
  if (setup.inputs.size() < 2) {
    throw InputError::in_option("inputs", "it joins two or more inputs, but has only one",
                                "name them, as in `inputs: [first, second]`");
  }
  const Shape& first = setup.inputs.front();
  for (const Shape& other : setup.inputs) {
    if (other != first) {
      throw InputError::in_option(
          "inputs",
          "its inputs must have one shape, but are " + first.text() + " and " + other.text(),
          "bring one to the other's shape with a dense or conv2d layer, or use concat");
    }
  }
  return first;
}

void copy_rows(ConstTensor from, Tensor to) {
  if (!to.empty() && to.data != from.data) {
    std::copy_n(from.data, from.size(), to.data);
  }
}

bool is_channels_first(const Shape& shape) {
  return !shape.is_image() || shape.last() == 1 || (shape[0] == 1 && shape[1] == 1);
}

void to_channels_first(const Shape& shape, ConstTensor from, Tensor to) {
  if (is_channels_first(shape)) {
    copy_rows(from, to);
  } else {
    transpose_each_row(shape[0] * shape[1], shape[2], from, to);
  }
}

void to_channels_last(const Shape& shape, ConstTensor from, Tensor to) {
  if (is_channels_first(shape)) {
    copy_rows(from, to);
  } else {
    transpose_each_row(shape[2], shape[0] * shape[1], from, to);
  }
}

}  // namespace netkiln
