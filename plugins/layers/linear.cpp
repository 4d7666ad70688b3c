#include <netkiln/layout.hpp>
#include <netkiln/projection.hpp>

namespace netkiln {
namespace {

struct LinearLayer : SlicedLayer {
  OrWord<Index> units;
  bool bias = true;
  Choice<Initializer> weight_init{"fan_in_uniform"};
  Choice<Initializer> bias_init{"fan_in_uniform"};

  static void describe(Spec<LinearLayer>& spec) {
    using Self = LinearLayer;
    spec.summary("A linear layer on the last axis, so it acts on each step or pixel by itself.");
    spec.option("units", &Self::units, "Outputs; `auto` is as many as the loss needs.")
        .required()
        .at_least(1)
        .or_word("auto");
    spec.option("bias", &Self::bias, "Whether to add a learned bias.");
    spec.option("weight_init", &Self::weight_init, "Initial values of the weights.");
    spec.option("bias_init", &Self::bias_init, "Initial values of the bias.");
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    shape_ = setup.input();
    const Index inputs = shape_.last();
    positions_ = shape_.size() / inputs;
    const Index outputs = units.word.empty() ? units.value
                                             : (setup.channels_needed > 0 ? setup.channels_needed
                                                                          : setup.outputs_needed);
    if (outputs == 0) {
      throw InputError::in_option("units", "'units: auto' needs a dataset and a loss",
                                  "write the number of outputs");
    }
    projection_ = {inputs, outputs, 0, bias ? 1 : -1};
    projection_.declare(setup, "", weight_init, bias_init);
    projection_.round_in(setup);
    setup.maps_positions = true;
    setup.flops *= static_cast<double>(positions_);
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    shape_.dims.back() = outputs;
    return shape_;
  }

  Slicing slice(Index batch_rows, Index shard_rows) const override {
    return projection_.slicing(batch_rows, shard_rows, positions_);
  }

  void pack(const Pass& pass) const override { projection_.pack(pass); }

  void forward_slice(const Pass& pass, Slice slice) const override {
    projection_.forward(pass, inputs(pass.input(), pass.stamp), outputs(pass.output),
                        Projection::columns_of(projection_.outputs, slice));
  }

  void backward_slice(const Pass& pass, Slice slice) const override {
    projection_.backward(pass, outputs(pass.output_gradient, pass.stamp),
                         inputs(pass.input_gradient()),
                         Projection::columns_of(projection_.inputs, slice));
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    projection_.tile_gradient(pass, inputs(pass.input()), outputs(pass.output_gradient), tile,
                              gradient);
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string output = projection_.export_onnx(
        node, shape_.is_image() ? node.channels_last(node.input()) : node.input());
    if (shape_.is_image()) {
      node.channels_first(output);
    }
    return true;
  }

 private:
  template <class T>
  MatrixView<T> inputs(Rows<T> rows, std::uint64_t stamp = 0) const {
    return matrix(with_width(rows, projection_.inputs), stamp);
  }
  template <class T>
  MatrixView<T> outputs(Rows<T> rows, std::uint64_t stamp = 0) const {
    return matrix(with_width(rows, projection_.outputs), stamp);
  }

  Shape shape_;
  Index positions_ = 1;
  Projection projection_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_linear, registry) { registry.add<netkiln::LinearLayer>("linear"); }
