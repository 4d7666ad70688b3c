#pragma once

#include <netkiln/vectorize.hpp>

#include "add_to_rows.hpp"
#include "step_window.hpp"

namespace netkiln {

/// Some steps of the input, and the row of the output that stands for them.
struct Pool {
  Index first;
  Index count;
  Index row;
  /// The steps with the zeros that pad them, which count in a mean as they do in PyTorch.
  Index padded_count;
};

struct MeanOfPool {
  static constexpr bool reads_input = false;

  static void forward(const Pass& pass, const Pool& pool) {
    const std::span<float> mean = pass.output.row(pool.row);
    std::ranges::fill(mean, 0.0F);
    const ConstTensor steps = pass.input().slice(pool.first, pool.count);
    // For a short window, calling a matmul takes longer than the sum.
    if (constexpr Index short_window = 8; steps.rows <= short_window) {
      add_to_rows(steps.data, steps.width, {mean.data(), steps.rows, steps.width, 0});
    } else {
      add_rows(matrix(steps), mean);
    }
    for_each_index(std::ssize(mean), [mean, count = static_cast<float>(pool.padded_count)](
                                         Index c) { mean[c] /= count; });
  }

  static void backward(const Pass& pass, const Pool& pool) {
    for_each_index(
        std::ssize(pass.scratch),
        [part = pass.scratch, whole = pass.output_gradient.row(pool.row),
         count = static_cast<float>(pool.padded_count)](Index c) { part[c] = whole[c] / count; });
    add_to_rows(pass.scratch.data(), 0,
                matrix(pass.input_gradient().slice(pool.first, pool.count)));
  }
};

/// The first of equal values wins, and so does NaN.
struct MaximumOfPool {
  static constexpr bool reads_input = true;

  static void forward(const Pass& pass, const Pool& pool) {
    vectorized(
        [steps = pass.input().slice(pool.first, pool.count), best = &pass.output(pool.row, 0)] {
          std::copy_n(steps.data, steps.width, best);
          for (Index step = 1; step < steps.rows; ++step) {
#pragma omp simd
            for (Index c = 0; c < steps.width; ++c) {
              const float value = steps(step, c);
              const float before = best[c];
              best[c] = value > before || std::isnan(value) ? value : before;
            }
          }
        });
  }

  /// The gradient waits in `scratch` until a step has the maximum.
  static void backward(const Pass& pass, const Pool& pool) {
    std::ranges::copy(pass.output_gradient.row(pool.row), pass.scratch.begin());
    vectorized([steps = pass.input().slice(pool.first, pool.count),
                best = &pass.output(pool.row, 0),
                slopes = pass.input_gradient().slice(pool.first, pool.count),
                waiting = pass.scratch.data()] {
      for (Index step = 0; step < steps.rows; ++step) {
#pragma omp simd
        for (Index c = 0; c < steps.width; ++c) {
          const float all = waiting[c];
          const bool wins = steps(step, c) == best[c];
          slopes(step, c) += wins ? all : 0;
          waiting[c] = wins ? 0 : all;
        }
      }
    });
  }
};

/// Makes one row of each whole sequence.
template <class Reduction>
struct StepPoolingLayer : Layer {
  Shape input;

  Sees sees() const override { return Sees::sequences; }
  Index output_length(Index /*length*/) const override { return 0; }

  Shape setup(LayerSetup& setup) override {
    input = setup.sequence();
    setup.flops = static_cast<double>(input.last());
    setup.scratch = input.last();
    setup.backward_reads_input = setup.backward_reads_output = Reduction::reads_input;
    return {input.last()};
  }

  void forward(const Pass& pass) const override { for_each_pool(pass, Reduction::forward); }

  void backward(const Pass& pass) const override {
    std::ranges::fill(pass.input_gradient().all(), 0.0F);
    for_each_pool(pass, Reduction::backward);
  }

 protected:
  /// Within its sequence.
  virtual Pool pool_at(Index /*output_step*/, Index length) const { return {0, length, 0, length}; }

  static std::string lengths_as_floats(OnnxNode& node) {
    constexpr Index onnx_float = 1;
    return node.add("Cast", {node.lengths()}, {{"to", onnx_float}});
  }

 private:
  void for_each_pool(const Pass& pass, void (*use)(const Pass&, const Pool&)) const {
    for (Index number = 0; number < pass.sequences.count; ++number) {
      for (Index step = 0; step < pass.output_sequences.length(number); ++step) {
        Pool pool = pool_at(step, pass.sequences.length(number));
        pool.first += pass.sequences.start(number);
        pool.row += pass.output_sequences.start(number);
        use(pass, pool);
      }
    }
  }
};

/// Makes one step of each window.
template <class Reduction>
struct SlidingStepPoolingLayer : StepPoolingLayer<Reduction> {
  Index kernel = 1;
  std::optional<Index> stride;
  Index padding = 0;

  template <class T>
  static void describe_window(Spec<T>& spec) {
    constexpr Index most = Window::largest_extent;
    spec.option("kernel", &T::kernel, "The steps of a window.")
        .required()
        .at_least(1)
        .at_most(most);
    spec.option("stride", &T::stride,
                "The steps from one window to the next. By default the kernel.")
        .at_least(1)
        .at_most(most);
    spec.option("padding", &T::padding, "Steps added at each end, at most half the kernel.")
        .at_least(0)
        .at_most(most);
  }

  void validate() const override {
    if (2 * padding > kernel) {
      throw InputError::in_option(
          "padding",
          fmt::format("a padding of {} is more than half of the kernel, {}", padding, kernel),
          "use less padding or a larger kernel");
    }
  }

  StepWindow window() const { return {kernel, stride.value_or(kernel), 1, padding, padding}; }
  Index output_length(Index length) const override { return window().output_length(length); }

  Shape setup(LayerSetup& setup) override {
    return window().output(setup.sequence(), StepPoolingLayer<Reduction>::setup(setup).last());
  }

 protected:
  Pool pool_at(Index output_step, Index length) const override {
    const Index start = window().source(output_step, 0);
    const Index first = std::max<Index>(start, 0);
    return {first, std::min(start + kernel, length) - first, output_step,
            std::min(kernel, length + 2 * padding)};
  }
};

}  // namespace netkiln
