#pragma once

#include <netkiln/layer.hpp>
#include <netkiln/pooling.hpp>

namespace netkiln {

/// What the pooling layers share. Their `setup` calls `plan`.
struct PoolingLayer : Layer {
  Pooling pooling;

  Shape plan(LayerSetup& setup, const Window& window);
};

/// A pooling layer whose window the user chooses.
struct SlidingPoolingLayer : PoolingLayer {
  Pair kernel;
  std::optional<Pair> stride;
  Pair padding;

  template <class Derived>
  static void describe_window(Spec<Derived>& spec) {
    spec.option("kernel", &Derived::kernel, "The window: one size, or [height, width].")
        .required()
        .at_least(1)
        .at_most(Window::largest_extent);
    spec.option("stride", &Derived::stride, "The step between windows. By default the kernel.")
        .at_least(1)
        .at_most(Window::largest_extent);
    spec.option("padding", &Derived::padding, "Pixels added on each side, at most half the kernel.")
        .at_least(0)
        .at_most(Window::largest_extent);
  }

  void validate() const override;
  Window window() const;
};

}  // namespace netkiln
