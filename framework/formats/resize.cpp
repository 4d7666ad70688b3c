#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/picture.hpp"

namespace netkiln {
namespace {

/// The weights of the pixels, from `first` on, that make one new pixel.
struct Taps {
  Index first;
  std::vector<float> weights;
};

/// When shrinking, the triangle widens to cover every old pixel.
Taps triangle_taps(Index position, Index old_size, Index new_size) {
  const double step = static_cast<double>(old_size) / static_cast<double>(new_size);
  const double centre = (static_cast<double>(position) + 0.5) * step;
  const double reach = std::max(step, 1.0);
  Taps taps{std::max<Index>(0, std::llround(centre - reach)), {}};
  for (Index i = taps.first; i < std::min<Index>(old_size, std::llround(centre + reach)); ++i) {
    taps.weights.push_back(
        static_cast<float>(1 - std::abs(static_cast<double>(i) + 0.5 - centre) / reach));
  }
  const float total = std::accumulate(taps.weights.begin(), taps.weights.end(), 0.0F);
  for (float& weight : taps.weights) {
    weight /= total;
  }
  return taps;
}

Picture resized(const Picture& picture, Index height, Index width) {
  const Index channels = picture.channels;
  const Index old_row = picture.width * channels;
  std::vector<Taps> columns(width);
  for (Index x = 0; x < width; ++x) {
    columns[x] = triangle_taps(x, picture.width, width);
  }
  Picture result{height, width, channels};
  for (Index y = 0; y < height; ++y) {
    const Taps rows = triangle_taps(y, picture.height, height);
    std::vector<float> line(old_row);
    float* sums = line.data();
    for (Index i = 0; i < std::ssize(rows.weights); ++i) {
      const std::uint8_t* from = &picture.pixels[(rows.first + i) * old_row];
      const float weight = rows.weights[i];
#pragma omp simd
      for (Index at = 0; at < old_row; ++at) {
        sums[at] += weight * static_cast<float>(from[at]);
      }
    }
    for (const Taps& taps : columns) {
      for (Index channel = 0; channel < channels; ++channel) {
        float value = 0.5F;
        for (Index i = 0; i < std::ssize(taps.weights); ++i) {
          value += taps.weights[i] * line[(taps.first + i) * channels + channel];
        }
        result.pixels.push_back(static_cast<std::uint8_t>(std::clamp(value, 0.0F, 255.0F)));
      }
    }
  }
  return result;
}

}  // namespace

void fit_picture(Picture picture, const Shape& shape, std::uint8_t* pixels) {
  if (picture.height != shape[0] || picture.width != shape[1]) {
    picture = resized(picture, shape[0], shape[1]);
  }
  if (picture.channels == shape[2]) {
    std::ranges::copy(picture.pixels, pixels);
    return;
  }
  for (Index i = 0; i < shape[0] * shape[1]; ++i) {
    const std::uint8_t* from = &picture.pixels[i * picture.channels];
    if (picture.channels == 1) {
      std::fill_n(pixels + 3 * i, 3, *from);
    } else {
      pixels[i] = (299 * from[0] + 587 * from[1] + 114 * from[2] + 500) / 1000;  // BT.601 luma
    }
  }
}

}  // namespace netkiln
