#include <netkiln/projection.hpp>
#include <netkiln/vectorize.hpp>

#include "add_to_rows.hpp"
#include "depthwise_conv1d.hpp"

namespace netkiln {
namespace {

/// The windows of many output steps are copied out as rows, tap after tap, and multiplied at once.
/// The weights are packed in that order too.
struct Conv1dLayer : SlicedLayer {
  OrWord<Index> filters;
  Index kernel = 1;
  Index stride = 1;
  OrWord<Index> padding;
  Index dilation = 1;
  Index groups = 1;
  bool bias = true;
  Choice<Initializer> weight_init{"fan_in_uniform"};
  Choice<Initializer> bias_init{"fan_in_uniform"};

  static void describe(Spec<Conv1dLayer>& spec) {
    using Self = Conv1dLayer;
    constexpr Index most = Window::largest_extent;
    spec.summary("A convolution along the steps of a sequence.");
    spec.option("filters", &Self::filters,
                "The output's channels, or `auto` for those that the loss needs.")
        .required()
        .at_least(1)
        .or_word("auto");
    spec.option("kernel", &Self::kernel, "How many steps a filter takes in.")
        .required()
        .at_least(1)
        .at_most(most);
    spec.option("stride", &Self::stride, "The steps from one window to the next.")
        .at_least(1)
        .at_most(most);
    spec.option("padding", &Self::padding,
                "Steps of zeros at each end. `same` keeps the length, and `causal` does so without "
                "seeing ahead.")
        .at_least(0)
        .at_most(most)
        .or_word("same")
        .or_word("causal");
    spec.option("dilation", &Self::dilation, "The steps from one tap to the next.")
        .at_least(1)
        .at_most(most);
    spec.option("groups", &Self::groups, "Each filter reads only its group's channels.")
        .at_least(1);
    spec.option("bias", &Self::bias, "Whether to add a learned bias.");
    spec.option("weight_init", &Self::weight_init, "Initial values of the weights.");
    spec.option("bias_init", &Self::bias_init, "Initial values of the bias.");
  }

  void validate() const override {
    if (padding.word == "same" && stride != 1) {
      throw InputError::in_option("padding", "`same` keeps the length, so it needs a stride of 1",
                                  fmt::format("give the padding as a number: {} suits this kernel",
                                              (kernel - 1) * dilation / 2));
    }
  }

  Sees sees() const override { return Sees::sequences; }
  Index output_length(Index length) const override { return window_.output_length(length); }

  Shape setup(LayerSetup& setup) override {
    input_ = setup.sequence();
    filters_ = filters.word.empty() ? filters.value : setup.channels_needed;
    if (filters_ == 0) {
      throw InputError::in_option("filters", "'filters: auto' needs a dataset and a loss",
                                  "write the number of channels");
    }
    if (input_[1] % groups != 0 || filters_ % groups != 0) {
      throw InputError::in_option(
          "groups",
          fmt::format("{} groups do not divide its {} input channels and {} filters", groups,
                      input_[1], filters_),
          "choose a number that divides both");
    }
    const Index reach = (kernel - 1) * dilation;
    const Index before =
        padding.word.empty() ? padding.value : reach / (padding.word == "same" ? 2 : 1);
    window_ = {kernel, stride, dilation, before, padding.word.empty() ? before : reach - before};
    channels_ = input_[1] / groups;
    const Shape weights{filters_, channels_, kernel};
    if (weights.size() > Window::largest_tensor) {
      throw InputError("its weights are " + weights.text() + ", over the limit of 500 million",
                       "use fewer filters");
    }
    setup.parameters.push_back({"weight", weights, weight_init, 0, depth(), filters_ * kernel});
    if (bias) {
      setup.parameters.push_back({"bias", {filters_}, bias_init, 0, depth(), filters_ * kernel});
    }
    setup.packed = weights.size();
    is_depthwise_ = channels_ == 1 && filters_ == groups && groups > 1 &&
                    kernel <= DepthwiseConv1d::longest_kernel;
    setup.scratch = weights.size() + (is_depthwise_ ? DepthwiseConv1d::chains * weights.size()
                                                    : windows_at_once * depth());
    setup.flops = 2 * static_cast<double>(weights.size()) / static_cast<double>(stride);
    setup.is_causal = window_.is_causal();
    setup.causal_remedy =
        stride == 1 ? "set 'padding: causal'" : "set 'padding: causal' and 'stride: 1'";
    setup.kept = input_.size();
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return window_.output(input_, filters_);
  }

  /// Shards' own gradients are cheaper while they are much smaller than the steps that they come
  /// from.
  Slicing slice(Index /*batch_rows*/, Index shard_rows) const override {
    const Projection whole{depth(), filters_, 0, bias ? 1 : -1};
    return {0, 0,
            4 * depth() * filters_ / (depth() + filters_) > shard_rows ? whole.tiles()
                                                                       : std::vector<Tile>()};
  }

  void pack(const Pass& pass) const override {
    turn_filters(pass.parameters[0], is_depthwise_ ? filters_ : channels_, kernel, pass.packed);
  }

  void forward_slice(const Pass& pass, Slice /*slice*/) const override {
    const float* steps = pass.input().data;
    if (!pass.kept.empty()) {
      steps = &pass.kept[pass.past * input_[1]];
      std::ranges::copy(pass.input().all(), &pass.kept[pass.past * input_[1]]);
    }
    if (is_depthwise_) {
      DepthwiseConv1d{pass, window_, filters_}.forward(steps);
    } else {
      for_each_part(pass, 0, filters_, [&](const Part& part) {
        gather(pass, steps, part);
        matmul(part.windows, weights(pass, part).transposed(), part.of(pass.output),
               precision(pass));
      });
    }
    if (bias) {
      add_to_rows(pass.parameters[1].data(), 0, matrix(pass.output));
    }
  }

  void backward_slice(const Pass& pass, Slice /*slice*/) const override {
    const Tensor gradient = pass.input_gradient();
    std::ranges::fill(gradient.all(), 0.0F);
    if (is_depthwise_) {
      return DepthwiseConv1d{pass, window_, filters_}.add_input_gradient();
    }
    for_each_part(pass, 0, filters_, [&](const Part& part) {
      matmul(part.of(pass.output_gradient), weights(pass, part), part.windows, precision(pass));
      for_each_tap(pass, part, [to = gradient.data](float* tap, Index at, Index count) {
#pragma omp simd
        for (Index i = 0; i < count; ++i) {
          to[at + i] += tap[i];
        }
      });
    });
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    const std::span<float> sums = tile.parameter == 1 ? gradient : pass.scratch.last(tile.count);
    std::ranges::fill(sums, 0.0F);
    if (tile.parameter == 1) {
      add_rows(matrix(pass.output_gradient).column_range(tile.first, tile.count), sums);
      return;
    }
    const Index first = tile.first / depth();
    if (is_depthwise_) {
      const DepthwiseConv1d own{pass, window_, filters_};
      for (Index step = 0; step < own.steps(); step += windows_at_once) {
        own.add_weight_gradient(step, std::min(windows_at_once, own.steps() - step), first, sums);
      }
      return turn_filters(sums, kernel, tile.count / kernel, gradient);
    }
    for_each_part(pass, first, first + tile.count / depth(), [&](const Part& part) {
      gather(pass, pass.input().data, part);
      matmul_add(
          part.of(pass.output_gradient).transposed(), part.windows,
          matrix(sums.subspan((part.filter - first) * depth()), part.filters, depth()),
          gradient_precision_for(pass.precision, depth(), filters_ / groups, part.windows.rows));
    });
    turn_filters(sums, kernel, channels_, gradient);
  }

  bool export_onnx(OnnxNode& node) const override {
    window_.export_onnx(
        node, "Conv", input_[0], 0,
        bias ? std::vector{node.parameter(0), node.parameter(1)} : std::vector{node.parameter(0)},
        {{"dilations", std::vector{dilation}}, {"group", groups}});
    return true;
  }

 private:
  static constexpr Index windows_at_once = 192;

  /// Some output steps from `step` on, and some filters of one group.
  struct Part {
    Index step;
    Index filter;
    Index filters;
    Matrix windows;

    template <class T>
    MatrixView<T> of(Rows<T> output) const {
      return matrix(output).row_range(step, windows.rows).column_range(filter, filters);
    }
  };

  Index depth() const { return kernel * channels_; }
  Precision precision(const Pass& pass) const {
    return precision_for(pass.precision, depth(), filters_ / groups);
  }
  ConstMatrix weights(const Pass& pass, const Part& part) const {
    return matrix(pass.packed, filters_, depth()).row_range(part.filter, part.filters);
  }

  /// Transposes each filter, which is `rows` × `columns`.
  static void turn_filters(std::span<const float> from, Index rows, Index columns,
                           std::span<float> to) {
    for (Index first = 0; first < std::ssize(to); first += rows * columns) {
      for (Index row = 0; row < rows; ++row) {
        for (Index column = 0; column < columns; ++column) {
          to[first + column * rows + row] = from[first + row * columns + column];
        }
      }
    }
  }

  template <class Use>
  void for_each_part(const Pass& pass, Index first_filter, Index end_filter, const Use& use) const {
    const Index steps = pass.output_sequences.steps();
    const Index group = filters_ / groups;
    for (Index step = 0; step < steps; step += windows_at_once) {
      for (Index filter = first_filter; filter < end_filter; filter += group - filter % group) {
        use(Part{step, filter, std::min(end_filter - filter, group - filter % group),
                 matrix(pass.scratch, std::min(windows_at_once, steps - step), depth())});
      }
    }
  }

  /// Calls `use(values in a window, their position in the input, count)`, except in the padding.
  template <class Use>
  void for_each_tap(const Pass& pass, const Part& part, Use use) const {
    vectorized([&pass, part, use, window = window_, count = channels_, width = input_[1],
                offset = part.filter / (filters_ / groups) * channels_] {
      for_each_source(pass, window, part.step, part.windows.rows,
                      [&](Index row, Index tap, Index source) {
                        use(part.windows.data + ((row - part.step) * window.kernel + tap) * count,
                            source * width + offset, count);
                      });
    });
  }

  void gather(const Pass& pass, const float* steps, const Part& part) const {
    std::fill_n(part.windows.data, part.windows.rows * depth(), 0.0F);
    for_each_tap(pass, part, [steps](float* tap, Index at, Index count) {
#pragma omp simd
      for (Index i = 0; i < count; ++i) {
        tap[i] = steps[at + i];
      }
    });
  }

  Shape input_;
  Index filters_ = 0;
  /// Of one group.
  Index channels_ = 0;
  StepWindow window_;
  bool is_depthwise_ = false;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_conv1d, registry) { registry.add<netkiln::Conv1dLayer>("conv1d"); }
