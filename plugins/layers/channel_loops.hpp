#pragma once

#include <algorithm>
#include <array>
#include <netkiln/vectorize.hpp>
#include <span>

// A loop along a few channels is mostly overhead, so these take several pixels as one strip. What
// belongs to a channel is repeated to a strip's width, and formulas get a value's position `i` and
// its place `c` in the strip.

namespace netkiln::channel_loops {

constexpr Index widest_joined = 256;

inline Index strip_width(Index channels) {
  return channels * std::max<Index>(widest_joined / channels, 1);
}

/// Fills a strip from its first `channels` values.
inline std::span<float> repeated(std::span<float> strip, Index channels) {
  for (Index done = channels; done < std::ssize(strip); done *= 2) {
    std::copy_n(strip.begin(), std::min(done, std::ssize(strip) - done), strip.begin() + done);
  }
  return strip;
}

template <class Formula>
void set_each(std::span<float> target, Index width, Formula formula) {
  vectorized([=] {
    const Formula local = formula;
    for (Index first = 0; first < std::ssize(target); first += width) {
      const Index count = std::min(width, std::ssize(target) - first);
      float* values = target.data() + first;
#pragma omp simd
      for (Index c = 0; c < count; ++c) {
        values[c] = local(first + c, c);
      }
    }
  });
}

/// Adds `first` and `second` of `size` values to the two halves of `sums`, which are a strip each.
/// Four strips at once spare most of the loads and stores of the totals.
template <class First, class Second>
void sum_strips(Index size, std::span<double> sums, First first, Second second) {
  vectorized([=] {
    const Index width = std::ssize(sums) / 2;
    double* firsts = sums.data();
    double* seconds = firsts + width;
    const auto of_four = [width](auto term, Index i, Index c) {
      return (term(i, c) + term(i + width, c)) + (term(i + 2 * width, c) + term(i + 3 * width, c));
    };
    Index start = 0;
    for (; start + 4 * width <= size; start += 4 * width) {
#pragma omp simd
      for (Index c = 0; c < width; ++c) {
        firsts[c] += of_four(first, start + c, c);
        seconds[c] += of_four(second, start + c, c);
      }
    }
    for (; start < size; start += width) {
      const Index count = std::min(width, size - start);
#pragma omp simd
      for (Index c = 0; c < count; ++c) {
        firsts[c] += first(start + c, c);
        seconds[c] += second(start + c, c);
      }
    }
  });
}

/// The same, where each half of `sums` has one total for each channel.
template <class First, class Second>
void sum_channels(Index size, std::span<double> sums, First first, Second second) {
  const Index channels = std::ssize(sums) / 2;
  const Index width = strip_width(channels);
  if (width == channels) {
    return sum_strips(size, sums, first, second);
  }
  alignas(64) std::array<double, 2 * widest_joined> joined{};
  sum_strips(size, std::span(joined).first(2 * width), first, second);
  for (Index start = 0; start < width; start += channels) {
    for (Index c = 0; c < channels; ++c) {
      sums[c] += joined[start + c];
      sums[channels + c] += joined[width + start + c];
    }
  }
}

}  // namespace netkiln::channel_loops
