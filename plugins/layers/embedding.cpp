#include <fmt/format.h>

#include <algorithm>
#include <netkiln/layout.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/sliced_layer.hpp>
#include <netkiln/vectorize.hpp>
#include <stdexcept>

namespace netkiln {
namespace {

struct EmbeddingLayer : SlicedLayer {
  /// Indices travel as floats, which hold whole numbers up to here.
  static constexpr Index most_indices = Index{1} << 24U;

  Index size = 0;
  std::optional<Index> count;
  Choice<Initializer> weight_init{"normal"};

  static void describe(Spec<EmbeddingLayer>& spec) {
    using Self = EmbeddingLayer;
    spec.summary("Looks each token or id up in a learned table.");
    spec.option("size", &Self::size, "The size of each embedding vector.").required().at_least(1);
    spec.option("count", &Self::count,
                "Entries. By default the vocabulary's, or one past an array's largest index in the "
                "training rows.")
        .at_least(1)
        .at_most(most_indices);
    spec.option("weight_init", &Self::weight_init, "Initial values of the table.");
  }

  Sees sees() const override { return Sees::steps; }
  bool reads_indices() const override { return true; }

  Shape setup(LayerSetup& setup) override {
    shape_ = setup.input();
    if (shape_.rank() > 2) {
      throw InputError(
          "it needs one index, or one for each step, but its input is " + shape_.text(),
          "flatten the input");
    }
    entries_ = setup.vocabulary = count.value_or(setup.vocabulary);
    if (entries_ == 0) {
      throw InputError::in_option(
          "count", "without a dataset, it cannot know how many indices there are", "write 'count'");
    }
    if (entries_ > most_indices) {
      throw InputError::in_option(
          "count",
          fmt::format("its input reaches {}, and a table has at most {} entries", entries_ - 1,
                      most_indices),
          "number the tokens or ids from 0, without gaps");
    }
    setup.parameters.push_back({"weight", {entries_, size}, weight_init, 0, size, entries_});
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    positions_ = shape_.size();
    shape_.dims.resize(shape_ == Shape{1} ? 0 : shape_.rank());
    shape_.dims.push_back(size);
    shape_.is_plain = shape_.rank() == 3;
    return shape_;
  }

  /// Each tile looks through all the batch's indices, so it has at least as many weights.
  Slicing slice(Index batch_rows, Index /*shard_rows*/) const override {
    const Index tile_entries = std::max<Index>(32'768, batch_rows * positions_) / size + 1;
    Slicing slicing;
    for (Index first = 0; first < entries_; first += tile_entries) {
      slicing.tiles.push_back({0, first * size, std::min(tile_entries, entries_ - first) * size});
    }
    return slicing;
  }

  void forward_slice(const Pass& pass, Slice /*slice*/) const override {
    const ConstTensor indices = pass.input();
    for (Index i = 0; i < indices.size(); ++i) {
      if (!(indices[i] >= 0 && indices[i] < static_cast<float>(entries_))) {
        throw std::out_of_range(fmt::format("its table has no entry {}", indices[i]));
      }
      std::copy_n(&pass.parameters[0][static_cast<Index>(indices[i]) * size], size,
                  &pass.output[i * size]);
    }
  }

  void backward_slice(const Pass& pass, Slice /*slice*/) const override {
    std::ranges::fill(pass.input_gradient().all(), 0.0F);
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    std::ranges::fill(gradient, 0.0F);
    const ConstTensor indices = pass.input();
    for (Index i = 0; i < indices.size(); ++i) {
      const Index at = static_cast<Index>(indices[i]) * size - tile.first;
      if (at >= 0 && at < tile.count) {
        for_each_index(size, [to = &gradient[at], from = &pass.output_gradient[i * size]](Index c) {
          to[c] += from[c];
        });
      }
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    constexpr Index onnx_int64 = 7;
    const std::string entries = node.add(
        "Gather", {node.parameter(0), node.add("Cast", {node.input()}, {{"to", onnx_int64}})});
    if (shape_.rank() == 1) {
      node.add("Flatten", {entries});
    }
    return true;
  }

 private:
  Shape shape_;
  Index positions_ = 1;
  Index entries_ = 0;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_embedding, registry) { registry.add<netkiln::EmbeddingLayer>("embedding"); }
