#include "formats/pictures/crop.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

// Pillow resizes along one axis and then the other, with weights in fixed point, and rounds to
// bytes in between. Only what the crop keeps is computed.

namespace netkiln {
namespace {

constexpr unsigned weight_bits = 22;

double filter_weight(double distance, bool is_bicubic) {
  const double x = std::abs(distance);
  if (!is_bicubic) {
    return std::max(1 - x, 0.0);
  }
  if (x < 1) {
    return (1.5 * x - 2.5) * x * x + 1;
  }
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

/// The weights of the old pixels, from `first` on, that make a new one.
struct FixedTaps {
  Index first;
  std::vector<int> weights;
};

/// For the `kept` pixels in the centre of an axis that is resized.
std::vector<FixedTaps> centre_taps(Index old_size, Index new_size, Index kept,
                                   const ImageForm& form) {
  const Index margin = new_size - kept;
  const Index start = margin / 2 + (form.rounds_to_even && margin % 4 == 3 ? 1 : 0);
  const double step = static_cast<double>(old_size) / static_cast<double>(new_size);
  const double width = std::max(step, 1.0);
  const double reach = (form.is_bicubic ? 2 : 1) * width;
  std::vector<FixedTaps> all;
  for (Index position = start; position < start + kept; ++position) {
    const double centre = (static_cast<double>(position) + 0.5) * step;
    FixedTaps taps{std::max<Index>(static_cast<Index>(std::floor(centre - reach + 0.5)), 0), {}};
    std::vector<double> exact;
    for (Index i = taps.first;
         i < std::min(static_cast<Index>(std::floor(centre + reach + 0.5)), old_size); ++i) {
      exact.push_back(
          filter_weight((static_cast<double>(i) - centre + 0.5) * (1 / width), form.is_bicubic));
    }
    const double total = std::accumulate(exact.begin(), exact.end(), 0.0);
    for (const double weight : exact) {
      taps.weights.push_back(static_cast<int>(std::lround(weight / total * (1U << weight_bits))));
    }
    all.push_back(std::move(taps));
  }
  return all;
}

constexpr int half_a_byte_step = 1U << (weight_bits - 1);

std::uint8_t byte_of_sum(int sum) {
  return static_cast<std::uint8_t>(
      std::min(static_cast<unsigned>(std::max(sum, 0)) >> weight_bits, 255U));
}

template <Index channels>
void resize_row(const std::uint8_t* from, const std::vector<FixedTaps>& columns, std::uint8_t* to) {
  for (const FixedTaps& taps : columns) {
    std::array<int, channels> sums{};
    const std::uint8_t* pixel = from + taps.first * channels;
    for (const int weight : taps.weights) {
      for (int& sum : sums) {
        sum += weight * *pixel++;
      }
    }
    for (const int sum : sums) {
      *to++ = byte_of_sum(sum + half_a_byte_step);
    }
  }
}

/// Computes only the rows from `top` up to `bottom`.
Picture resized_across(const Picture& picture, const std::vector<FixedTaps>& columns, Index top,
                       Index bottom) {
  Picture result{picture.height, std::ssize(columns), picture.channels};
  result.pixels.resize(result.height * result.width * result.channels);
  const auto resize = picture.channels == 1 ? resize_row<1> : resize_row<3>;
  for (Index y = top; y < bottom; ++y) {
    resize(&picture.pixels[y * picture.width * picture.channels], columns,
           &result.pixels[y * result.width * result.channels]);
  }
  return result;
}

Picture resized_down(const Picture& picture, const std::vector<FixedTaps>& rows) {
  const Index line = picture.width * picture.channels;
  Picture result{std::ssize(rows), picture.width, picture.channels};
  std::vector<int> all_sums;
  for (const FixedTaps& taps : rows) {
    all_sums.assign(line, half_a_byte_step);
    int* sums = all_sums.data();
    for (Index i = 0; i < std::ssize(taps.weights); ++i) {
      const std::uint8_t* from = &picture.pixels[(taps.first + i) * line];
      const int weight = taps.weights[i];
#pragma omp simd
      for (Index at = 0; at < line; ++at) {
        sums[at] += weight * from[at];
      }
    }
    std::ranges::transform(all_sums, std::back_inserter(result.pixels), byte_of_sum);
  }
  return result;
}

}  // namespace

void crop_picture(Picture picture, const ImageForm& form, std::uint8_t* pixels) {
  Index height = form.resized_height;
  Index width = form.resized_width;
  if (width == 0) {
    const Index shorter = std::min(picture.height, picture.width);
    width = height * picture.width / shorter;
    height = height * picture.height / shorter;
  }
  const std::vector<FixedTaps> rows = centre_taps(picture.height, height, form.height, form);
  const std::vector<FixedTaps> columns = centre_taps(picture.width, width, form.width, form);
  // Pillow shrinks a very tall picture's height first.
  if (picture.height > 100 * picture.width && height < picture.height) {
    picture = resized_across(resized_down(picture, rows), columns, 0, form.height);
  } else {
    const Index bottom = rows.back().first + std::ssize(rows.back().weights);
    picture = resized_down(resized_across(picture, columns, rows[0].first, bottom), rows);
  }
  fit_picture(std::move(picture), form.shape(), pixels);
}

}  // namespace netkiln
