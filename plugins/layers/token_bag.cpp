#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/onnx.hpp>
#include <netkiln/portable.hpp>
#include <netkiln/sliced_layer.hpp>
#include <netkiln/vector_math.hpp>
#include <netkiln/vectorize.hpp>
#include <stdexcept>

namespace netkiln {
namespace {

/// A dense layer on a text's TF-IDF vector, which is never written out. The gain multiplies the
/// weights, so the tokens that tell most learn ever faster, and stand out even in a long text.
struct TokenBagLayer : SlicedLayer {
  /// Indices and counts are floats, which hold whole numbers up to here.
  static constexpr Index most_exact = Index{1} << 24U;

  OrWord<Index> units;
  std::optional<Index> count;
  Choice<Initializer> weight_init{"constant"};

  static void describe(Spec<TokenBagLayer>& spec) {
    using Self = TokenBagLayer;
    spec.summary(
        "Adds up learned values of a text's tokens, in any order. Each counts by its inverse "
        "document frequency, scaled to a text's length of 1, and by a learned gain.");
    spec.option("units", &Self::units, "Outputs; `auto` is as many as the loss needs.")
        .required()
        .at_least(1)
        .or_word("auto");
    spec.option("count", &Self::count, "Different tokens. By default as for `embedding`.")
        .at_least(1)
        .at_most(most_exact);
    spec.option("weight_init", &Self::weight_init, "Initial values of the weights.");
  }

  Sees sees() const override { return Sees::sequences; }
  Index output_length(Index /*length*/) const override { return 0; }
  bool reads_indices() const override { return true; }
  bool prepares_tiles() const override { return true; }

  Shape setup(LayerSetup& setup) override {
    if (setup.input().rank() != 1) {
      throw InputError("it needs a row of tokens, but its input is " + setup.input().text(),
                       "flatten the input");
    }
    steps_ = setup.input()[0];
    entries_ = setup.vocabulary = count.value_or(setup.vocabulary);
    if (entries_ == 0 || entries_ > most_exact) {
      throw InputError::in_option(
          "count", fmt::format("it needs a vocabulary of 1 to {} tokens", most_exact),
          "write 'count', and number the tokens from 0");
    }
    outputs_ = units.word.empty() ? units.value : setup.outputs_needed;
    if (outputs_ == 0) {
      throw InputError::in_option("units", "'units: auto' needs a dataset and a loss",
                                  "write the number of outputs");
    }
    setup.parameters = {
        {"weight", {entries_, outputs_}, weight_init, 0, outputs_, outputs_, true, 1},
        {.name = "bias", .shape = {outputs_}},
        {.name = "gain", .shape = {entries_}, .output_axis = -1},
        {.name = "token_counts", .shape = {entries_}, .learned = false, .output_axis = -1},
        {.name = "text_count", .shape = {1}, .learned = false, .output_axis = -1}};
    setup.flops = 2 * static_cast<double>(outputs_);
    setup.saved_per_row = 3;
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return {outputs_};
  }

  /// Each tile looks through all the batch's tokens, so there are few.
  Slicing slice(Index /*batch_rows*/, Index /*shard_rows*/) const override {
    const Index tile_entries = std::max(65'536 / outputs_, entries_ / 64) + 1;
    Slicing slicing;
    for (Index first = 0; first < entries_; first += tile_entries) {
      slicing.tiles.push_back(
          {weight, first * outputs_, std::min(tile_entries, entries_ - first) * outputs_});
    }
    slicing.tiles.push_back({bias, 0, outputs_});
    slicing.tiles.push_back({gain, 0, entries_});
    return slicing;
  }

  void forward_slice(const Pass& pass, Slice /*slice*/) const override {
    for (Index text = 0; text < pass.sequences.count; ++text) {
      const ConstTensor tokens = pass.sequences.of(pass.input(), text);
      const Tensor saved = pass.sequences.of(pass.saved, text);
      float squares = 0;
      for (Index step = 0; step < tokens.rows; ++step) {
        const float idf = saved(step, share) = inverse_frequency(pass, tokens[step]);
        squares += idf * idf;
      }
      const float length = std::sqrt(squares);
      float* sum = &pass.output(text, 0);
      std::ranges::copy(pass.parameters[bias], sum);
      for (Index step = 0; step < tokens.rows; ++step) {
        const auto token = static_cast<Index>(tokens[step]);
        saved(step, share) /= length;
        saved(step, factor) = saved(step, share) * (1 + pass.parameters[gain][token]);
        add_scaled(&pass.parameters[weight][token * outputs_], saved(step, factor), sum);
      }
    }
  }

  void backward_slice(const Pass& pass, Slice /*slice*/) const override {
    std::ranges::fill(pass.input_gradient().all(), 0.0F);
    for_each_token(pass, [&](Index token, Index step, const float* slopes) {
      const float* weights = &pass.parameters[weight][token * outputs_];
      pass.saved(step, gain_slope) =
          pass.saved(step, share) *
          static_cast<float>(sum_over(outputs_, [=](Index c) { return weights[c] * slopes[c]; }));
    });
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    std::ranges::fill(gradient, 0.0F);
    if (tile.parameter == bias) {
      for (Index text = 0; text < pass.sequences.count; ++text) {
        add_scaled(&pass.output_gradient(text, 0), 1, gradient.data());
      }
      return;
    }
    for_each_token(pass, [&](Index token, Index step, const float* slopes) {
      const Index at = token * outputs_ - tile.first;
      if (tile.parameter == gain) {
        gradient[token] += pass.saved(step, gain_slope);
      } else if (at >= 0 && at < tile.count) {
        add_scaled(slopes, pass.saved(step, factor), &gradient[at]);
      }
    });
  }

  void update_state(const Pass& pass) const override {
    float& texts = pass.parameters[text_count][0];
    if (pass.frozen || 2 * texts > static_cast<float>(most_exact)) {
      return;
    }
    texts += static_cast<float>(pass.sequences.count);
    for (const float token : pass.input().all()) {
      ++pass.parameters[token_counts][static_cast<Index>(token)];
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    constexpr Index onnx_int64 = 7;
    const std::string one = node.scalar(1);
    const std::string tokens =
        node.add("Cast", {node.reshaped(node.input(), {-1, steps_, 1})}, {{"to", onnx_int64}});
    const auto of_tokens = [&](int parameter) {
      return node.add("Gather", {node.parameter(parameter), tokens});
    };
    const auto sum_of_steps = [&](const std::string& values, Index keeps_axis) {
      return node.add("ReduceSum", {values, node.integers({1})}, {{"keepdims", keeps_axis}});
    };
    const std::string texts = node.parameter(text_count);
    const std::string counts = node.add("Min", {of_tokens(token_counts), texts});
    const std::string ratio =
        node.add("Div", {node.add("Add", {texts, one}), node.add("Add", {counts, one})});
    const std::string idf =
        node.padded_with(node.add("Add", {node.add("Log", {ratio}), one}), steps_, 0);
    const std::string length = node.add("Sqrt", {sum_of_steps(node.add("Mul", {idf, idf}), 1)});
    const std::string factors =
        node.add("Mul", {node.add("Div", {idf, length}), node.add("Add", {of_tokens(gain), one})});
    const std::string weights = node.reshaped(of_tokens(weight), {-1, steps_, outputs_});
    node.add("Add", {sum_of_steps(node.add("Mul", {weights, factors}), 0), node.parameter(bias)});
    return true;
  }

 private:
  enum : int { weight, bias, gain, token_counts, text_count };
  /// What is saved of a token: its TF-IDF value, that times its gain, and the gain's gradient.
  enum : int { share, factor, gain_slope };

  float inverse_frequency(const Pass& pass, float token) const {
    if (!(token >= 0 && token < static_cast<float>(entries_))) {
      throw std::out_of_range(fmt::format("it has no token {}", token));
    }
    const float texts = pass.parameters[text_count][0];
    const float seen = std::min(pass.parameters[token_counts][static_cast<Index>(token)], texts);
    return 1 + portable::log((1 + texts) / (1 + seen));
  }

  void add_scaled(const float* values, float scale, float* sum) const {
    for_each_index(outputs_, [=](Index c) { sum[c] += scale * values[c]; });
  }

  /// Calls `use` with each token, its step in the pass, and its text's output gradient.
  template <class Use>
  static void for_each_token(const Pass& pass, const Use& use) {
    const ConstTensor tokens = pass.input();
    for (Index text = 0; text < pass.sequences.count; ++text) {
      const float* slopes = &pass.output_gradient(text, 0);
      for (Index step = pass.sequences.start(text), end = pass.sequences.start(text + 1);
           step < end; ++step) {
        use(static_cast<Index>(tokens[step]), step, slopes);
      }
    }
  }

  Index steps_ = 0;
  Index entries_ = 0;
  Index outputs_ = 0;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_token_bag, registry) { registry.add<netkiln::TokenBagLayer>("token_bag"); }
