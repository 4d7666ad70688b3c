#include <algorithm>
#include <netkiln/onnx.hpp>
#include <netkiln/rounded.hpp>
#include <netkiln/sliced_layer.hpp>

namespace netkiln {
namespace {

struct MemberLinearLayer : SlicedLayer {
  OrWord<Index> units;
  Choice<Initializer> weight_init{"fan_in_uniform"};
  Choice<Initializer> bias_init{"fan_in_uniform"};

  static void describe(Spec<MemberLinearLayer>& spec) {
    using Self = MemberLinearLayer;
    spec.summary("As `linear`, but each member of an `ensemble` has weights of its own.");
    spec.option("units", &Self::units, "A member's outputs; `auto` is as many as the loss needs.")
        .required()
        .at_least(1)
        .or_word("auto");
    spec.option("weight_init", &Self::weight_init, "Initial values of the weights.");
    spec.option("bias_init", &Self::bias_init, "Initial values of the bias.");
  }

  Shape setup(LayerSetup& setup) override {
    const Shape& shape = setup.input();
    if (shape.rank() != 2) {
      throw InputError("it needs members × channels, but its input is " + shape.text(),
                       "put an 'ensemble' layer above it");
    }
    members_ = shape[0];
    inputs_ = shape[1];
    outputs_ = units.word.empty() ? units.value : setup.outputs_needed;
    if (outputs_ == 0) {
      throw InputError::in_option("units", "'units: auto' needs a dataset and a loss",
                                  "write the number of outputs");
    }
    setup.parameters.push_back(
        {"weight", {members_, outputs_, inputs_}, weight_init, 0, inputs_, outputs_, true, 1});
    setup.parameters.push_back(
        {"bias", {members_, outputs_}, bias_init, 0, inputs_, outputs_, true, 1});
    setup.flops = 2 * static_cast<double>(setup.parameters[0].shape.size());
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return {members_, outputs_};
  }

  /// Shards' own gradients are cheaper while they are smaller than the rows that they come from.
  Slicing slice(Index /*batch_rows*/, Index shard_rows) const override {
    Slicing slicing;
    if (const Index weights = inputs_ * outputs_; 2 * weights / (inputs_ + outputs_) > shard_rows) {
      for (Index member = 0; member < members_; ++member) {
        slicing.tiles.push_back({0, member * weights, weights});
      }
      slicing.tiles.push_back({1, 0, members_ * outputs_});
    }
    return slicing;
  }

  void forward_slice(const Pass& pass, Slice /*slice*/) const override {
    for (Index member = 0; member < members_; ++member) {
      matmul_bias(part(pass.input(), member), weights(pass, member).transposed(),
                  pass.parameters[1].subspan(member * outputs_, outputs_),
                  part(pass.output, member), precision_for(pass.precision, inputs_, outputs_));
    }
  }

  void backward_slice(const Pass& pass, Slice /*slice*/) const override {
    for (Index member = 0; member < members_; ++member) {
      matmul(part(pass.output_gradient, member), weights(pass, member),
             part(pass.input_gradient(), member), precision_for(pass.precision, inputs_, outputs_));
    }
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    if (tile.parameter == 1) {
      std::ranges::fill(gradient, 0);
      add_rows(matrix(pass.output_gradient).column_range(tile.first, tile.count), gradient);
      return;
    }
    const Index size = outputs_ * inputs_;
    for (Index first = 0; first < tile.count; first += size) {
      const Index member = (tile.first + first) / size;
      matmul(part(pass.output_gradient, member).transposed(), part(pass.input(), member),
             matrix(gradient.subspan(first, size), outputs_, inputs_),
             gradient_precision_for(pass.precision, inputs_, outputs_, pass.rows));
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string products = node.add(
        "MatMul",
        {node.transposed(node.input(), {1, 0, 2}), node.transposed(node.parameter(0), {0, 2, 1})});
    node.add("Add", {node.transposed(products, {1, 0, 2}), node.parameter(1)});
    return true;
  }

 private:
  template <class T>
  MatrixView<T> part(Rows<T> rows, Index member) const {
    const Index width = rows.width / members_;
    return matrix(rows).column_range(member * width, width);
  }

  ConstMatrix weights(const Pass& pass, Index member) const {
    return matrix(pass.parameters[0], members_ * outputs_, inputs_)
        .row_range(member * outputs_, outputs_);
  }

  Index members_ = 0;
  Index inputs_ = 0;
  Index outputs_ = 0;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_member_linear, registry) {
  registry.add<netkiln::MemberLinearLayer>("member_linear");
}
