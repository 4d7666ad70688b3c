#pragma once

#include <netkiln/layer.hpp>

namespace netkiln {

/// The shape of all the inputs of a layer that joins two or more. Throws InputError if they differ.
const Shape& common_shape(const LayerSetup& setup);

/// The same values in rows of `width`, such as one row for each pixel of each image.
template <class T>
Rows<T> with_width(Rows<T> tensor, Index width) {
  return {tensor.data, tensor.size() / width, width};
}

/// Does nothing if `to` is empty or is `from` itself.
void copy_rows(ConstTensor from, Tensor to);

/// Whether a row of this shape lies in memory in PyTorch's order. An image usually does not.
bool is_channels_first(const Shape& shape);
/// These copy rows of `shape` from netkiln's order into PyTorch's, and back.
void to_channels_first(const Shape& shape, ConstTensor from, Tensor to);
void to_channels_last(const Shape& shape, ConstTensor from, Tensor to);

}  // namespace netkiln
