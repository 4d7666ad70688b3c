#include "formula/layers/onnx_sizes.hpp"

#include <algorithm>
#include <numeric>

namespace netkiln::formula {

OnnxSizes::OnnxSizes(const Region& region, bool mixes_rows, OnnxNode& node,
                     const std::string& first_input, const std::vector<std::string>& lengths)
    : region_(region),
      mixes_rows_(mixes_rows),
      node_(node),
      rows_(node.add("Shape", {first_input}, {{"end", Index{1}}})),
      lengths_(lengths) {}

InputError OnnxSizes::unsaid(const std::string& what) {
  return InputError("it has no ONNX form, because it " + what,
                    "keep the steps as an axis of their own, or train on rows of one length");
}

bool OnnxSizes::follows_batch(const Extent& extent) const {
  return mixes_rows_ && !extent.is_fixed();
}

bool OnnxSizes::is_padded(const Extent& extent) const {
  return std::ranges::any_of(extent.unknowns(), [](int number) { return number > 0; });
}

bool OnnxSizes::is_padded(const Extents& shape) const {
  return std::ranges::any_of(shape, [this](const Extent& extent) { return is_padded(extent); });
}

std::string OnnxSizes::stored(const Extent& extent) {
  std::vector<Index> unknowns = region_.graph.most;
  if (!follows_batch(extent)) {
    return node_.integers({extent.at(unknowns)});
  }
  // Newton's form of a polynomial in the batch's rows: its differences at 0, times N choose k.
  std::vector<Index> differences;
  for (unknowns[0] = 0; unknowns[0] <= 8; ++unknowns[0]) {
    differences.push_back(extent.at(unknowns));
  }
  std::string total = node_.integers({0});
  std::string choices = node_.integers({1});
  for (Index k = 0; std::ranges::count(differences, 0) < std::ssize(differences); ++k) {
    total =
        node_.add("Add", {total, node_.add("Mul", {choices, node_.integers({differences[0]})})});
    const std::string fewer = node_.add("Sub", {rows_, node_.integers({k})});
    choices = node_.add("Div", {node_.add("Mul", {choices, fewer}), node_.integers({k + 1})});
    std::adjacent_difference(differences.begin(), differences.end(), differences.begin());
    differences.erase(differences.begin());
  }
  return total;
}

std::string OnnxSizes::actual(const Extent& extent) {
  if (!is_padded(extent)) {
    return stored(extent);
  }
  std::vector<int> numbers = extent.unknowns();
  std::erase(numbers, 0);
  const auto input = std::ranges::find_if(
      region_.input_shapes, [&](const Extents& shape) { return shape[1].unknowns() == numbers; });
  if (input == region_.input_shapes.end()) {
    throw unsaid("has an axis whose size follows two sequences");
  }
  const Extent& steps = (*input)[1];
  const Index added = (steps - Extent::unknown(numbers[0])).fixed();
  std::vector<Index> unknowns = region_.graph.most;
  std::vector<Index> by_length;
  for (Index length = 0; length <= steps.at(region_.graph.most); ++length) {
    unknowns[numbers[0]] = length - added;
    by_length.push_back(extent.at(unknowns));
  }
  return node_.add("Gather",
                   {node_.integers(by_length), lengths_[input - region_.input_shapes.begin()]});
}

std::string OnnxSizes::positions(const Extent& extent) {
  const auto alone = [this](const std::string& list) { return node_.add("Squeeze", {list}); };
  return node_.add("Range",
                   {alone(node_.integers({0})), alone(stored(extent)), alone(node_.integers({1}))});
}

std::string OnnxSizes::shape(const std::string& front, const Extents& rest) {
  std::vector<std::string> parts{front};
  for (const Extent& extent : rest) {
    parts.push_back(stored(extent));
  }
  return node_.add("Concat", parts, {{"axis", Index{0}}});
}

std::string OnnxSizes::reshaped(const std::string& tensor, const Extents& to) {
  return node_.add("Reshape",
                   {tensor, shape(node_.add("Shape", {tensor}, {{"end", Index{1}}}), to)},
                   {{"allowzero", Index{1}}});
}

std::string OnnxSizes::expanded(const std::string& tensor, const Extents& to) {
  return node_.add("Expand", {tensor, shape(node_.integers({1}), to)});
}

std::string OnnxSizes::for_every_row(const std::string& tensor, const Extents& to) {
  return node_.add("Expand", {tensor, shape(mixes_rows_ ? node_.integers({1}) : rows_, to)});
}

std::string OnnxSizes::along(const std::string& positions, int axis, std::size_t rank) {
  std::vector<Index> added;
  for (Index other = 0; other < static_cast<Index>(rank); ++other) {
    if (other != axis) {
      added.push_back(1 + other);
    }
  }
  return added.empty() ? positions : node_.add("Unsqueeze", {positions, node_.integers(added)});
}

std::string OnnxSizes::real_places(const Extents& shape) {
  std::string all;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (is_padded(shape[axis])) {
      const std::string ends = node_.add("Unsqueeze", {actual(shape[axis]), node_.integers({1})});
      const std::string own =
          along(node_.add("Less", {positions(shape[axis]), ends}), axis, shape.size());
      all = all.empty() ? own : node_.add("And", {all, own});
    }
  }
  return all;
}

}  // namespace netkiln::formula
