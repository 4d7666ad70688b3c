#pragma once

#include <algorithm>
#include <netkiln/layer.hpp>
#include <netkiln/onnx.hpp>

namespace netkiln {

/// What `remove_level` and `restore_level` share. A window's level is the mean of each of its first
/// channels over its steps.
struct LevelLayer : Layer {
  std::optional<Index> channels;

  template <class T>
  static void describe_level(Spec<T>& spec) {
    spec.option("channels", &T::channels,
                "How many of the window's first channels have a level. By default all.")
        .at_least(1);
  }

 protected:
  void set_window(const Shape& window, LayerSetup& setup) {
    if (window.rank() != 2) {
      throw InputError("it needs a window of steps × channels, but gets " + window.text(),
                       "give it the input of a series");
    }
    window_ = window;
    count_ = channels.value_or(window.last());
    if (count_ > window.last()) {
      throw InputError::in_option("channels", "the window is only " + window.text(),
                                  "write the number of targets");
    }
    setup.scratch_per_row = count_;
    setup.backward_reads_input = false;
    setup.backward_reads_output = false;
  }

  /// Adds to each step of `to` the sum of the steps of `from`, times `sign` over a window's steps.
  /// Only the channels that have a level take part.
  void add_level(ConstTensor from, Index from_width, float sign, Tensor to, Index to_width,
                 std::span<float> sums) const {
    const float factor = sign / static_cast<float>(window_[0]);
    for (Index row = 0; row < from.rows; ++row) {
      std::fill_n(sums.begin(), count_, 0.0F);
      for (Index first = 0; first < from.width; first += from_width) {
        for (Index channel = 0; channel < count_; ++channel) {
          sums[channel] += from(row, first + channel);
        }
      }
      for (Index first = 0; first < to.width; first += to_width) {
        for (Index channel = 0; channel < count_; ++channel) {
          to(row, first + channel) += sums[channel] * factor;
        }
      }
    }
  }

  /// batch × 1 × the channels that have one.
  std::string export_level(OnnxNode& node, const std::string& window) const {
    const std::string mean = node.add("ReduceMean", {window}, {{"axes", std::vector<Index>{1}}});
    return node.add("Slice",
                    {mean, node.integers({0}), node.integers({count_}), node.integers({2})});
  }

  Shape window_;
  Index count_ = 0;
};

}  // namespace netkiln
