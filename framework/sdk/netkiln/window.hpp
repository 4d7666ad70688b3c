#pragma once

#include <netkiln/onnx.hpp>
#include <netkiln/option.hpp>

namespace netkiln {

/// A kernel that slides over a padded image.
struct Window {
  /// The largest kernel, stride, padding or dilation. Their products then cannot overflow.
  static constexpr Index largest_extent = 10'000;
  /// The most values in one image or in the weights, since oneDNN uses 32-bit byte offsets.
  static constexpr Index largest_tensor = 500'000'000;

  Pair kernel = {1, 1};
  Pair stride = {1, 1};
  /// The distance between the kernel's taps, so 1 means none.
  Pair dilation = {1, 1};
  /// The padding at the top and the left, then at the bottom and the right.
  Pair before = {};
  Pair after = {};

  /// The height and width that the dilated kernel covers.
  Pair span() const;
  /// Pads so that a stride of 1 keeps the image's size. An odd pixel goes last, as in PyTorch.
  void pad_to_keep_size();
  /// Throws InputError if the kernel does not fit in the padded image.
  Shape output(const Shape& image, Index channels) const;
  /// `kernel_shape`, `strides` and `pads`.
  std::vector<OnnxAttribute> onnx_attributes() const;
};

}  // namespace netkiln
