#pragma once

#include <netkiln/transform.hpp>

namespace netkiln {

/// A transform of rows that are height × width × channels.
struct ImageTransform : Transform {
  void setup(const Shape& shape) override {
    if (shape.rank() != 3) {
      throw InputError(
          "it needs images of height × width × channels, but the rows are " + shape.text(),
          "remove it from training.augment; 'gaussian_noise' suits rows of any shape");
    }
    height_ = shape[0];
    width_ = shape[1];
    channels_ = shape[2];
  }

 protected:
  float* pixel(std::span<float> image, Index y, Index x) const {
    return image.data() + (y * width_ + x) * channels_;
  }

  Index height_ = 0;
  Index width_ = 0;
  Index channels_ = 0;
};

}  // namespace netkiln
