#pragma once

#include <algorithm>
#include <netkiln/fused.hpp>
#include <netkiln/pass.hpp>
#include <netkiln/vectorize.hpp>

#include "step_window.hpp"

namespace netkiln {

/// Calls `use(output step, tap, input step)` for these output steps, except in the padding. Steps
/// count from the pass's first.
template <class Use>
void for_each_source(const Pass& pass, const StepWindow& window, Index first, Index count,
                     const Use& use) {
  Index number = 0;
  for (Index row = first; row < first + count; ++row) {
    while (pass.output_sequences.start(number + 1) <= row) {
      ++number;
    }
    const Index step = row - pass.output_sequences.start(number);
    for (Index tap = 0; tap < window.kernel; ++tap) {
      if (const Index source = window.source(step, tap);
          source >= -pass.past && source < pass.sequences.length(number)) {
        use(row, tap, pass.sequences.start(number) + source);
      }
    }
  }
}

/// A `conv1d` with one filter for each channel, whose vectors lie across the channels. It sums in
/// the order in which a matmul for each channel would. Pass::packed has a row for each tap.
struct DepthwiseConv1d {
  static constexpr Index longest_kernel = 32;
  static constexpr Index chains = 4;

  const Pass& pass;
  StepWindow window;
  Index channels;

  void forward(const float* input) const {
    std::ranges::fill(pass.output.all(), 0.0F);
    for_each_source(pass, window, 0, steps(), [&](Index row, Index tap, Index source) {
      add_products(input + source * channels, &pass.packed[tap * channels], &pass.output(row, 0),
                   channels);
    });
  }

  void add_input_gradient() const {
    for_each_source(pass, window, 0, steps(), [&](Index row, Index tap, Index source) {
      for_each_index(
          channels,
          [to = &pass.input_gradient()(source, 0), slopes = &pass.output_gradient(row, 0),
           weights = &pass.packed[tap * channels]](Index i) { to[i] += slopes[i] * weights[i]; });
    });
  }

  /// For `count` steps from `first` on, to sums with a row for each tap and a column for each
  /// channel from `channel` on. It takes `chains` times their size of Pass::scratch.
  void add_weight_gradient(Index first, Index count, Index channel, std::span<float> sums) const {
    const Index size = std::ssize(sums);
    const Index width = size / window.kernel;
    const bool is_long = count >= 64;
    float* const parts = pass.scratch.data();
    std::fill_n(parts, chains * size, 0.0F);
    for_each_source(pass, window, first, count, [&](Index row, Index tap, Index source) {
      float* const chain = is_long ? parts + (row - first) % chains * size : sums.data();
      add_products(&pass.output_gradient(row, channel), &pass.input()(source, channel),
                   chain + tap * width, width);
    });
    for_each_index(size, [=](Index i) {
      sums[i] += (parts[i] + parts[size + i]) + (parts[2 * size + i] + parts[3 * size + i]);
    });
  }

  Index steps() const { return pass.output_sequences.steps(); }
};

}  // namespace netkiln
