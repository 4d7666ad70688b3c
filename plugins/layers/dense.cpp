#include <netkiln/projection.hpp>

namespace netkiln {
namespace {

struct Dense : SlicedLayer {
  OrWord<Index> units;
  bool bias = true;
  Choice<Initializer> weight_init{"fan_in_uniform"};
  Choice<Initializer> bias_init{"fan_in_uniform"};

  static void describe(Spec<Dense>& spec) {
    spec.summary("A fully connected layer, which first flattens its input.");
    spec.option("units", &Dense::units, "Outputs; `auto` is as many as the loss needs.")
        .required()
        .at_least(1)
        .or_word("auto");
    spec.option("bias", &Dense::bias, "Whether to add a learned bias.");
    spec.option("weight_init", &Dense::weight_init, "Initial values of the weights.");
    spec.option("bias_init", &Dense::bias_init, "Initial values of the bias.");
  }

  Shape setup(LayerSetup& setup) override {
    const Index inputs = setup.input().size();
    const Index outputs = units.word.empty() ? units.value : setup.outputs_needed;
    if (outputs == 0) {
      throw InputError::in_option("units", "'units: auto' needs a dataset and a loss",
                                  "write the number of outputs");
    }
    projection_ = {inputs, outputs, 0, bias ? 1 : -1};
    projection_.declare(setup, "", weight_init, bias_init);
    projection_.round_in(setup);
    setup.maps_positions = true;
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return {outputs};
  }

  bool flattens_input() const override { return true; }

  Slicing slice(Index batch_rows, Index shard_rows) const override {
    constexpr Index weights_in_cache = 65'536;
    constexpr Index rows_that_repay_reading = 128;
    const Index inputs = projection_.inputs;
    const Index outputs = projection_.outputs;
    const Index weights = projection_.size();
    const bool one_shard = shard_rows == batch_rows;
    const bool by_columns =
        !one_shard && weights > weights_in_cache && shard_rows < rows_that_repay_reading;
    Slicing slicing{by_columns && outputs >= 64 ? Projection::slice_count(outputs) : 0,
                    by_columns && inputs >= 64 ? Projection::slice_count(inputs) : 0};
    // Shards' own gradients are cheaper while they are smaller than the rows that they come from.
    if (one_shard || by_columns || weights / (inputs + outputs) > shard_rows) {
      const int count = outputs >= 32 && (!one_shard || weights > weights_in_cache)
                            ? Projection::slice_count(outputs)
                            : 1;
      for (int number = 0; number < count; ++number) {
        const Projection::Columns part = Projection::columns_of(outputs, {number, count});
        slicing.tiles.push_back({0, part.first * inputs, part.count * inputs});
      }
      if (bias) {
        slicing.tiles.push_back({1, 0, outputs});
      }
    }
    return slicing;
  }

  void pack(const Pass& pass) const override { projection_.pack(pass); }

  void forward_slice(const Pass& pass, Slice slice) const override {
    projection_.forward(pass, matrix(pass.input(), pass.stamp), matrix(pass.output),
                        Projection::columns_of(projection_.outputs, slice));
  }

  void backward_slice(const Pass& pass, Slice slice) const override {
    projection_.backward(pass, matrix(pass.output_gradient, pass.stamp),
                         matrix(pass.input_gradient()),
                         Projection::columns_of(projection_.inputs, slice));
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    projection_.tile_gradient(pass, matrix(pass.input()), matrix(pass.output_gradient), tile,
                              gradient);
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
  Projection projection_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_dense, registry) { registry.add<netkiln::Dense>("dense"); }
