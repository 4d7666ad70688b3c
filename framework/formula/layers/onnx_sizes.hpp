#pragma once

#include <netkiln/onnx.hpp>

#include "formula/layers/region.hpp"

namespace netkiln::formula {

/// The sizes of a formula's tensors in an ONNX graph. Every tensor gets one more axis in front.
/// Where rows are apart, that axis has them, the formula is that of one row at its longest, and
/// masks tell the padding. Where rows mix, it has the size 1, and shapes follow the batch.
class OnnxSizes {
 public:
  OnnxSizes(const Region& region, bool mixes_rows, OnnxNode& node, const std::string& first_input,
            const std::vector<std::string>& lengths);

  bool is_padded(const Extent& extent) const;
  bool is_padded(const Extents& shape) const;
  /// As it is stored, in a list of one whole number.
  std::string stored(const Extent& extent);
  /// Without padding: one whole number for each position of the front axis.
  std::string actual(const Extent& extent);
  /// 0, 1 and so on, up to the stored size.
  std::string positions(const Extent& extent);
  /// For Reshape or Expand, given the size of the front axis.
  std::string shape(const std::string& front, const Extents& rest);

  std::string reshaped(const std::string& tensor, const Extents& to);
  std::string expanded(const std::string& tensor, const Extents& to);
  /// With the front axis at its full size.
  std::string for_every_row(const std::string& tensor, const Extents& to);
  /// Front × positions, as an axis of a tensor of this rank.
  std::string along(const std::string& positions, int axis, std::size_t rank);
  /// Whether each place in a tensor of this shape is no padding.
  std::string real_places(const Extents& shape);

  static InputError unsaid(const std::string& what);

 private:
  bool follows_batch(const Extent& extent) const;

  const Region& region_;
  bool mixes_rows_;
  OnnxNode& node_;
  std::string rows_;
  std::vector<std::string> lengths_;
};

}  // namespace netkiln::formula
