#pragma once

#include <netkiln/expression.hpp>
#include <netkiln/initializer.hpp>
#include <netkiln/pass.hpp>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

/// A tensor that a layer owns. It is saved as `<layer name>.<name>`.
struct ParameterSpec {
  std::string name;
  Shape shape;
  /// Without one, every element starts as `value`.
  Choice<Initializer> initializer = {};
  float value = 0;
  Index fan_in = 1;
  Index fan_out = 1;
  /// False for state that the layer keeps itself in `update_state`, such as a running mean.
  bool learned = true;
  /// The axis with an entry for each output, so that fine-tuning can keep some classes' weights.
  int output_axis = 0;
};

/// Where a number of a table lies in a row: its standardized value, and then its `bins` values.
struct TableNumber {
  Index first = 0;
  Index bins = 0;
};

/// What a layer learns of its place in the model, and where it states its needs.
struct LayerSetup {
  std::vector<Shape> inputs;
  /// How many outputs the next head's loss needs in a row, and how many of them along the last
  /// axis; or 0 if that is unknown.
  Index outputs_needed = 0;
  Index channels_needed = 0;

  /// The shape of the only input. Throws InputError if there are several.
  const Shape& input() const;
  /// The same, for an input that must be height × width × channels.
  const Shape& image() const;
  /// The same, for one that must be steps × channels. Its first axis is the most steps of a row.
  const Shape& sequence() const;
  /// With `reads_indices`: how many different ones the data has, or 0 if that is unknown. The layer
  /// leaves here how many it can take.
  Index vocabulary = 0;
  /// It is set up for `generate`: one sequence, mostly a step at a time, and weights that stay.
  bool is_generating = false;
  /// It generates, and no cache holds the model, so a packed copy of weights would gain nothing.
  bool streams_weights = false;
  /// Pass::precision outside training.
  Precision inference_precision = Precision::f32;
  /// If its input is a table's encoded columns, the numbers among them that have over two values.
  std::optional<std::vector<TableNumber>> numbers = {};
  /// If its input is members × channels, how many members the ensemble has; otherwise 0. A layer
  /// that starts an ensemble sets it, and the layers below inherit it while they keep that axis.
  Index members = 0;

  std::vector<ParameterSpec> parameters = {};
  /// Multiplications and additions of one row's forward pass; 0 means one for each output.
  double flops = 0;
  /// `backward` is deliberately not the derivative of `forward`, so it is not checked.
  bool surrogate_gradient = false;
  /// What it does to a classifier's scores, which `check` warns of if a loss reads them next.
  enum class Scores { makes, keeps, never_negative, zero_to_one };
  Scores scores = Scores::makes;

  /// Sizes, in floats, of Pass::saved, Pass::scratch and Pass::packed.
  Index saved_per_row = 0;
  Index scratch = 0;
  Index scratch_per_row = 0;
  Index packed = 0;
  /// So many at the end of Pass::packed serve `backward` alone. They are left out where that never
  /// runs, and `pack` is then told that it is not training.
  Index packed_for_backward = 0;
  /// The size of Pass::rounded, and of Pass::rounded_for_backward.
  Index rounded = 0;
  /// The size of Pass::sums and Pass::gradient_sums. They are not gathered for a frozen layer.
  Index batch_sums = 0;

  /// With Sees::sequences: no step of the output depends on a later step of the input. If an option
  /// would make it so, `causal_remedy` says which.
  bool is_causal = false;
  std::string causal_remedy = {};
  /// A causal layer that can go on from Pass::past sets this to the size of Pass::kept. Without it,
  /// `generate` runs the whole context again for each token.
  std::optional<Index> kept = {};
  /// It works on so many sequences at once, and is slow if a task has fewer.
  Index sequences_at_once = 1;

  // Promises that let the engine save memory and time. The defaults are always safe.
  bool backward_reads_input = true;
  bool backward_reads_output = true;
  /// False if `update_state` reads the sums and no rows, which MPI's processes then need not send.
  bool update_reads_rows = true;
  /// The output may share memory with the first input, and their gradients with each other.
  bool in_place = false;
  /// The output is the input under another shape, so the layer need never run.
  bool is_view = false;
  /// `backward` accepts empty input gradients and no parameter gradients, and skips that work.
  bool skips_unwanted_gradients = false;
  /// On any data, three quarters or more of the input's gradient are zeros.
  bool thins_gradient = false;
  /// Wherever the output's gradient is zero, the input's is too.
  bool keeps_zero_gradients = false;
  /// It is a SlicedLayer of one input that maps each position's channels by themselves, and takes
  /// any number of positions as its rows. So a head can compute it in chunks.
  bool maps_positions = false;
};

/// What a row of a layer's tensors is.
enum class Sees {
  /// A row of the data. Rows that differ in length are refused before training.
  rows,
  /// The same, but the layer treats each step of a sequence alike and by itself. So where rows
  /// differ in length, it is set up with the shape of one step, and each step is a row to it.
  steps,
  /// Always a step, which is also what `flops` and the sizes for each row are about. It is set up
  /// with the shape of the longest sequence, and Pass::sequences says which steps belong together.
  sequences
};

class Expansion;
class OnnxNode;

/// Every method but `setup` is const: many threads call them at once, each on its own rows.
struct Layer : Component {
  static constexpr Kind kind = Kind::layer;

  /// Checks the inputs' shapes, declares parameters, and returns the output's shape.
  virtual Shape setup(LayerSetup& setup) = 0;
  /// Sets every value of `pass.output`.
  virtual void forward(const Pass& pass) const = 0;
  /// Sets every value of the input gradients, and adds to the parameter gradients.
  virtual void backward(const Pass& pass) const = 0;

  /// With `batch_sums`: adds these rows' part, before `forward` and `backward` in training.
  virtual void sum_forward(const Pass& /*pass*/, std::span<double> /*sums*/) const {}
  virtual void sum_backward(const Pass& /*pass*/, std::span<double> /*sums*/) const {}
  /// Updates the parameters that are not learned, once a training step, from the whole batch.
  virtual void update_state(const Pass& /*pass*/) const {}
  /// With `packed`: fills `pass.packed` from `pass.parameters`, whenever those have changed.
  virtual void pack(const Pass& /*pass*/) const {}

  virtual Sees sees() const { return Sees::rows; }
  /// With Sees::sequences, after `setup`: how many steps a sequence of this length gives. That is
  /// at least 1, or always 0 if the output is one flat row for each sequence.
  virtual Index output_length(Index length) const { return length; }
  /// Its input is one of the model's, and holds whole numbers below LayerSetup::vocabulary.
  virtual bool reads_indices() const { return false; }

  /// Asks for the input as a flat row in PyTorch's order, channel first.
  virtual bool flattens_input() const { return false; }
  /// A layer to put between it and an input of this shape, or null.
  Value layer_before(const Shape& input) const;
  /// Its result, made of tensor operations and layers. By default it is just its own passes. It is
  /// called on an instance that is never set up. See <netkiln/expansion.hpp>.
  virtual Expression expand(Expansion& expansion) const;
  /// Writes the layer as ONNX operators, and returns whether it could.
  virtual bool export_onnx(OnnxNode& /*node*/) const { return false; }
};

/// The keys that every layer of a model takes beside its own options.
struct LayerPlacement {
  std::string name;
  std::vector<std::string> inputs;
  Choice<Layer> activation;
  bool trainable = true;
  std::string shares;

  static void describe(Spec<LayerPlacement>& spec);
  static LayerPlacement of(const Choice<Layer>& layer);
};

}  // namespace netkiln
