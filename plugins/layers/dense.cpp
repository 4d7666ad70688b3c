#include <algorithm>
#include <netkiln/matmul.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/sliced_layer.hpp>

namespace netkiln {
namespace {

struct ColumnRange {
  Index first;
  Index count;
};

/// Slices start at multiples of 16, the widest vector, so that only the last has a remainder.
ColumnRange columns_of(Index width, Slice slice) {
  const Index vectors = (width + 15) / 16;
  const auto edge = [&](int number) {
    return std::min(width, vectors * number / slice.count * 16);
  };
  return {edge(slice.number), edge(slice.number + 1) - edge(slice.number)};
}

/// An even count of slices of 64 columns or so: narrower ones slow matmul down.
int slice_count(Index width) {
  return static_cast<int>(std::clamp<Index>((width + 32) / 128, 1, 32)) * 2;
}

struct Dense : SlicedLayer {
  OrWord<Index> units;
  bool bias = true;
  Choice<Initializer> weight_init{"fan_in_uniform"};
  Choice<Initializer> bias_init{"fan_in_uniform"};

  static void describe(Spec<Dense>& spec) {
    spec.summary("Connects every input to every output. It flattens its input.");
    spec.option("units", &Dense::units, "Outputs; `auto` is as many as the loss needs.")
        .required()
        .at_least(1)
        .or_word("auto");
    spec.option("bias", &Dense::bias, "Whether to add a learned bias.");
    spec.option("weight_init", &Dense::weight_init, "First values of the weights.");
    spec.option("bias_init", &Dense::bias_init, "First values of the bias.");
  }

  Shape setup(LayerSetup& setup) override {
    inputs_ = setup.input().size();
    outputs_ = units.word.empty() ? units.value : setup.outputs_needed;
    if (outputs_ == 0) {
      throw InputError::in_option("units", "'units: auto' needs a dataset and a loss",
                                  "write the number of outputs");
    }
    setup.parameters.push_back({"weight", {outputs_, inputs_}, weight_init, 0, inputs_, outputs_});
    if (bias) {
      setup.parameters.push_back({"bias", {outputs_}, bias_init, 0, inputs_, outputs_});
    }
    setup.flops = 2 * static_cast<double>(inputs_) * static_cast<double>(outputs_);
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return {outputs_};
  }

  bool flattens_input() const override { return true; }

  Slicing slice(Index batch_rows, Index shard_rows) const override {
    constexpr Index weights_in_cache = 65'536;
    constexpr Index rows_that_repay_reading = 128;
    const Index weights = inputs_ * outputs_;
    const bool one_shard = shard_rows == batch_rows;
    const bool by_columns =
        !one_shard && weights > weights_in_cache && shard_rows < rows_that_repay_reading;
    Slicing slicing{by_columns && outputs_ >= 64 ? slice_count(outputs_) : 0,
                    by_columns && inputs_ >= 64 ? slice_count(inputs_) : 0};
    // Shards' own gradients are cheaper while they are smaller than the rows that they come from.
    if (one_shard || by_columns || weights / (inputs_ + outputs_) > shard_rows) {
      const int count =
          outputs_ >= 32 && (!one_shard || weights > weights_in_cache) ? slice_count(outputs_) : 1;
      for (int number = 0; number < count; ++number) {
        const ColumnRange part = columns_of(outputs_, {number, count});
        slicing.tiles.push_back({0, part.first * inputs_, part.count * inputs_});
      }
      if (bias) {
        slicing.tiles.push_back({1, 0, outputs_});
      }
    }
    return slicing;
  }

  void forward_slice(const Pass& pass, Slice slice) const override {
    const ColumnRange part = columns_of(outputs_, slice);
    matmul_bias(matrix(pass.input(), pass.stamp),
                weights(pass).row_range(part.first, part.count).transposed(),
                bias ? pass.parameters[1].subspan(part.first, part.count) : std::span<float>(),
                matrix(pass.output).column_range(part.first, part.count), pass.precision);
  }

  void backward_slice(const Pass& pass, Slice slice) const override {
    const ColumnRange part = columns_of(inputs_, slice);
    matmul(matrix(pass.output_gradient, pass.stamp),
           weights(pass).column_range(part.first, part.count),
           matrix(pass.input_gradient()).column_range(part.first, part.count), pass.precision);
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    if (tile.parameter == 1) {
      std::ranges::fill(gradient, 0);
      add_rows(matrix(pass.output_gradient), gradient);
      return;
    }
    const Index rows = tile.count / inputs_;
    matmul(matrix(pass.output_gradient).column_range(tile.first / inputs_, rows).transposed(),
           matrix(pass.input(), pass.stamp), matrix(gradient, rows, inputs_), pass.precision);
  }

  bool export_onnx(OnnxNode& node) const override {
    std::vector operands{node.add("Flatten", {node.input()}), node.parameter(0)};
    if (bias) {
      operands.push_back(node.parameter(1));
    }
    node.add("Gemm", operands, {{"transB", Index{1}}});
    return true;
  }

 private:
  ConstMatrix weights(const Pass& pass) const {
    return matrix(pass.parameters[0], outputs_, inputs_);
  }

  Index inputs_ = 0;
  Index outputs_ = 0;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_dense, registry) { registry.add<netkiln::Dense>("dense"); }
