#include <fmt/format.h>

#include <netkiln/attention_head.hpp>
#include <netkiln/expansion.hpp>
#include <netkiln/projection.hpp>
#include <netkiln/rotary.hpp>
#include <numeric>

namespace netkiln {
namespace {

/// `pass.saved` has each step's queries, keys and values, and after `backward_slice` their
/// gradients. The heads' outputs are mixed by a `linear` layer of its own, `out_proj`.
struct AttentionLayer : SlicedLayer {
  Index heads = 1;
  bool causal = false;
  bool rotary = false;
  float dropout = 0;
  bool bias = true;
  Choice<Initializer> weight_init{"xavier_uniform"};
  Choice<Initializer> out_init{"fan_in_uniform"};

  static void describe(Spec<AttentionLayer>& spec) {
    using Self = AttentionLayer;
    spec.summary("Multi-head self-attention.");
    spec.option("heads", &Self::heads, "The number of heads, which must divide the channels.")
        .at_least(1);
    spec.option("causal", &Self::causal, "A step sees only itself and the steps before it.");
    spec.option("rotary", &Self::rotary,
                "Applies rotary position embeddings to queries and keys (RoPE, base 10,000).");
    spec.option("dropout", &Self::dropout, "The fraction of attention weights to drop in training.")
        .at_least(0)
        .below(1);
    spec.option("bias", &Self::bias, "Whether both projections add a learned bias, from 0.");
    spec.option("weight_init", &Self::weight_init, "Initial values of `in_proj_weight`.");
    spec.option("out_init", &Self::out_init, "Initial values of `out_proj.weight`.");
  }

  Sees sees() const override { return Sees::sequences; }
  bool prepares_tiles() const override { return true; }

  Shape setup(LayerSetup& setup) override {
    steps_ = setup.sequence()[0];
    channels_ = setup.sequence()[1];
    width_ = channels_ / heads;
    if (channels_ % heads != 0 || (rotary && width_ % 2 != 0)) {
      throw InputError::in_option(
          "heads",
          fmt::format("{} heads cannot each have the same{} number of its {} channels", heads,
                      rotary ? " even" : "", channels_),
          "change the heads, or the channels of the layer above");
    }
    positions_ = Rotary(rotary ? width_ : 0);
    const Index all = Shape{3, channels_}.size();
    projection_ = {channels_, all, 0, bias ? 1 : -1};
    projection_.declare(setup, "in_proj_", weight_init, {});
    projection_.round_in(setup);
    setup.flops +=
        4 * static_cast<double>(channels_) * static_cast<double>(steps_) / (causal ? 2 : 1);
    // The spare line keeps one step's values from falling on the next one's in the cache.
    setup.saved_per_row = std::max(all, all + AttentionHead::lanes);
    setup.scratch = AttentionHead::scratch_size(steps_, width_);
    setup.is_causal = causal;
    setup.causal_remedy = "set 'causal: true'";
    setup.kept = Shape{2, steps_, channels_}.size();
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return setup.sequence();
  }

  Expression expand(Expansion& expansion) const override {
    const Expression taken = expansion.run_itself();
    const Value zeros =
        Value::map().set("type", Value::of_text("constant")).set("value", Value::of_number(0.0));
    return expansion.call(Value::map()
                              .set("type", Value::of_text("linear"))
                              .set("name", Value::of_text("out_proj"))
                              .set("units", Value::of_integer(taken.size(-1).fixed()))
                              .set("bias", Value::of_boolean(bias))
                              .set("weight_init", out_init.value())
                              .set("bias_init", zeros),
                          {taken});
  }

  Slicing slice(Index /*batch_rows*/, Index /*shard_rows*/) const override {
    return {static_cast<int>(std::min<Index>(projection_.generating_slices(), heads)), 0,
            projection_.tiles()};
  }

  void pack(const Pass& pass) const override { projection_.pack(pass); }

  /// A slice is some of the heads.
  void forward_slice(const Pass& pass, Slice slice) const override {
    const Index first = heads * slice.number / slice.count;
    const Index end = heads * (slice.number + 1) / slice.count;
    const Index parts = slice.count == 1 ? 1 : 3;
    for (Index part = 0; part < parts; ++part) {
      projection_.forward(pass, matrix(pass.input(), pass.stamp), matrix(pass.saved),
                          {part * channels_ + first * width_, (end - first) * width_ * 3 / parts});
    }
    turn(pass, first, end, 1);
    for (Index number = 0; number < pass.sequences.count; ++number) {
      for (Index head = first; head < end; ++head) {
        const AttentionHead own = head_of(pass, number, head);
        const Matrix output = columns_of(pass.sequences.of(pass.output, number), head);
        if (pass.past == 0) {
          own.forward(output);
        }
        if (!pass.kept.empty()) {
          own.go_on(&pass.kept[2 * head * steps_ * width_], steps_, pass.past, output);
        }
      }
    }
  }

  void backward_slice(const Pass& pass, Slice /*slice*/) const override {
    for (Index number = 0; number < pass.sequences.count; ++number) {
      for (Index head = 0; head < heads; ++head) {
        head_of(pass, number, head)
            .backward(columns_of(pass.sequences.of(pass.output_gradient, number), head));
      }
    }
    turn(pass, 0, heads, -1);
    if (!pass.input_gradient().empty()) {
      projection_.backward(pass, matrix(pass.saved).column_range(0, 3 * channels_),
                           matrix(pass.input_gradient()), {0, channels_});
    }
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    projection_.tile_gradient(pass, matrix(pass.input()), matrix(pass.saved), tile, gradient);
  }

  bool export_onnx(OnnxNode& node) const override {
    std::vector<std::string> parts = node.add_several(
        "Split", {projection_.export_onnx(node, node.padded_with(node.input(), steps_, 0))},
        {{"axis", Index{2}}}, 3);
    for (std::string& part : parts) {
      part = node.transposed(node.reshaped(part, {-1, steps_, heads, width_}), {0, 2, 1, 3});
      part = rotary && &part != &parts[2] ? positions_.export_onnx(node, part, steps_) : part;
    }
    std::string scores =
        node.add("Mul", {node.add("MatMul", {parts[0], node.transposed(parts[1], {0, 1, 3, 2})}),
                         node.scalar(1 / std::sqrt(static_cast<float>(width_)))});
    if (causal || !node.lengths().empty()) {
      std::vector<Index> numbers(steps_);
      std::iota(numbers.begin(), numbers.end(), 0);
      const std::string keys = node.integers(numbers);
      const std::string seen =
          causal ? node.add("LessOrEqual", {keys, node.reshaped(keys, {steps_, 1})})
                 : node.add("Less", {keys, node.reshaped(node.lengths(), {-1, 1, 1, 1})});
      scores = node.add("Where", {seen, scores, node.scalar(-INFINITY)});
    }
    const std::string taken = node.add("MatMul", {node.add("Softmax", {scores}), parts[2]});
    node.reshaped(node.transposed(taken, {0, 2, 1, 3}), {-1, steps_, channels_});
    return true;
  }

 private:
  template <class T>
  MatrixView<T> columns_of(Rows<T> steps, Index head) const {
    return matrix(steps).column_range(head * width_, width_);
  }

  AttentionHead head_of(const Pass& pass, Index number, Index head) const {
    const Tensor saved = pass.sequences.of(pass.saved, number);
    return {
        columns_of(saved, head),
        columns_of(saved, heads + head),
        columns_of(saved, 2 * heads + head),
        causal,
        {pass.training ? dropout : 0, pass.random, (pass.sequences.first + number) * heads + head},
        pass.precision,
        pass.scratch.data()};
  }

  /// The queries and keys of these heads, forwards or backwards.
  void turn(const Pass& pass, Index first, Index end, Index direction) const {
    if (!rotary) {
      return;
    }
    for (Index number = 0; number < pass.sequences.count; ++number) {
      const Tensor steps = pass.sequences.of(pass.saved, number);
      for (Index step = 0; step < steps.rows; ++step) {
        for (const Index part : {Index{0}, channels_}) {
          positions_.turn(direction * (pass.past + step),
                          steps.row(step).subspan(part + first * width_, (end - first) * width_),
                          pass.scratch.data());
        }
      }
    }
  }

  Index steps_ = 0;
  Index channels_ = 0;
  /// Of one head.
  Index width_ = 0;
  Projection projection_;
  Rotary positions_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_attention, registry) { registry.add<netkiln::AttentionLayer>("attention"); }
