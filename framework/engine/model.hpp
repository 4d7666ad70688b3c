#pragma once

#include <functional>
#include <map>
#include <memory>
#include <netkiln/layer.hpp>
#include <netkiln/loss.hpp>
#include <string>
#include <vector>

#include "engine/buffer.hpp"
#include "kernels/arithmetic.hpp"
#include "support/safetensors.hpp"

namespace netkiln {

namespace formula {
class Derived;
}

class BackedLayer;
struct BaseTensor;

/// In place of a position among the model's Lengths.
constexpr int even_rows = -1;

/// The lengths of some uneven rows, which follow from those of one input of the model.
struct Lengths {
  int input;
  /// For each length of that input, from 0 to its most.
  std::vector<Index> by_input_length;

  Index most() const { return by_input_length.back(); }
  bool operator==(const Lengths&) const = default;
};

/// An input of the model, or one layer in its place.
struct Node {
  /// The full name, such as "stage.0.conv". A node that the engine adds has a name below its
  /// owner's, such as "hidden.relu".
  std::string name;
  Choice<Layer> choice = {};
  /// Null for an input.
  std::unique_ptr<Layer> layer = {};
  /// The same layer, if it is derived from a formula. `choice` is then what wrote that.
  const formula::Derived* derived = nullptr;
  /// Positions of earlier nodes.
  std::vector<int> inputs = {};
  LayerSetup setup = {};
  /// Of a whole row, at its longest.
  Shape shape = {};
  bool frozen = false;
  /// It is a part of a loss' formula, and so runs only for a batch that is scored.
  bool serves_loss = false;
  /// The number of the output whose targets it holds, or -1.
  int target_of = -1;
  /// Those of its values.
  int lengths = even_rows;
  /// How many rows its layer sees, at most, in one row of its inputs and of its output.
  Index input_steps = 1;
  Index output_steps = 1;
  /// For an input that layers read as indices: how many they can all take.
  Index vocabulary = 0;
  /// In the order of `setup.parameters`: each one's position in the model's table, and its values,
  /// which are empty until Model::allocate.
  std::vector<int> table_positions = {};
  std::vector<std::span<float>> parameters = {};

  /// What it calls one of its parameters. A formula's nodes share theirs, and give them whole
  /// names.
  std::string tensor_name(const ParameterSpec& spec) const {
    return derived != nullptr ? spec.name : name + '.' + spec.name;
  }
  bool learns() const;
  /// It updates some parameters itself, such as running statistics.
  bool keeps_state() const;
  /// A row's result depends on the other rows of its batch, in prediction too.
  bool mixes_rows() const;
  double weight_bytes() const;
  Index parameter_count() const;
  /// Of one row's forward pass.
  double flops() const;
};

/// A tensor of the model, which one node or several use.
struct Parameter {
  struct Use {
    int node;
    /// Its position among that node's parameters.
    int slot;
  };

  /// `<layer>.<name>`, after the first that uses it.
  std::string name;
  ParameterSpec spec;
  /// In the order of the nodes.
  std::vector<Use> uses;
  std::span<float> values = {};
  /// Where its first values lie, if it belongs to a model that was trained elsewhere.
  std::shared_ptr<const BaseTensor> base = {};
  /// Times its optimizer's learning rate.
  double rate_factor = 1;
};

/// A loss that is a formula, and so a part of the graph.
struct WantedLoss {
  Choice<Loss> choice;
  /// Of its head.
  std::string name;
  Value formula;
  /// Those that the formula reads.
  std::vector<std::string> names;
  /// Of a row's targets, and how many of its steps or pixels have their own.
  Shape target;
  Index positions = 1;
  bool has_classes = false;
};

/// A layer whose output a head reads.
struct WantedOutput {
  /// Empty for the last layer.
  std::string layer;
  /// For messages: "the head 'sales'", and where it names the layer.
  std::string reader = {};
  Place place = {};
  /// What `auto` stands for there: the values of a row, and those of its last axis. 0 if unknown.
  Index values = 0;
  Index channels = 0;
  std::optional<WantedLoss> loss = {};
};

struct ModelInput {
  std::string name;
  Shape shape;
  /// Its first axis is the most steps that a row has.
  bool is_uneven = false;
  /// If it is known to hold indices, how many different ones.
  Index vocabulary = 0;
  /// See LayerSetup::numbers.
  std::optional<std::vector<TableNumber>> numbers = {};
  /// The batch stage makes it. Such inputs come after those of the data.
  bool is_field = false;
  /// The earlier input whose lengths an uneven field has, or -1.
  int lengths_of = -1;
};

struct ModelPlan {
  std::vector<Choice<Layer>> layers;
  std::vector<ModelInput> inputs;
  std::vector<WantedOutput> outputs = {{}};
  /// If there are any, the layers that no pattern matches are frozen.
  std::vector<std::string> train_only = {};
  Place train_only_place = {};
  Arithmetic arithmetic = Arithmetic::native;
  /// The vocabulary of any other input that a layer reads as indices, or 0 if it is unknown.
  std::function<Index(int input)> find_vocabulary = [](int /*input*/) { return 0; };
  /// Both as in LayerSetup.
  bool is_generating = false;
  bool streams_weights = false;
  /// The experiment's, which formulas may read.
  Value vars = Value::map();
  /// While generating, the input that gets new steps. Layers that do not depend on it run once.
  int growing_input = 0;
  /// A layer that nothing reads is no mistake.
  bool allows_unread = false;
  /// Of the plans that do not train.
  Precision inference_precision = Precision::f32;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<Parameter> parameters;
  /// Each parameter's position, by its own name and by those of its other uses.
  std::map<std::string, int> parameter_positions;
  std::vector<Lengths> lengths;
  /// The node that holds each layer's, block's or input's result.
  std::map<std::string, int> results;
  std::vector<int> outputs;
  /// For each wanted output, the node that its loss reads: itself, or the result of a formula.
  std::vector<int> scored;
  /// As they were written.
  std::vector<std::string> output_names;
  /// Each by its name.
  Entries<std::shared_ptr<const BackedLayer>> backed_layers;
};

/// A graph of layers with its weights. Inputs come first among the nodes.
class Model {
 public:
  /// Expands blocks and infers shapes, but allocates nothing. Throws InputError.
  explicit Model(const ModelPlan& plan);

  const std::vector<Node>& nodes() const { return graph_.nodes; }
  const std::vector<Parameter>& parameters() const { return graph_.parameters; }
  const std::vector<Lengths>& lengths() const { return graph_.lengths; }
  /// Of every plan of this model, whether it trains or evaluates.
  Arithmetic arithmetic() const { return arithmetic_; }
  Precision inference_precision() const { return plan_.inference_precision; }
  int input_count() const { return input_count_; }
  /// Positions of nodes: those that were wanted, and then those that are watched.
  const std::vector<int>& outputs() const { return graph_.outputs; }
  int wanted_outputs() const { return wanted_outputs_; }
  const std::vector<int>& scored() const { return graph_.scored; }
  const Node& output(Index number) const { return nodes()[outputs()[number]]; }
  const std::string& output_name(Index number) const { return graph_.output_names[number]; }
  /// Makes a layer's result one more output, and returns its number. Throws InputError.
  int watch(const std::string& name);
  /// For each node, whether one of the outputs with these numbers depends on it.
  std::vector<bool> needed_for(const std::vector<Index>& numbers) const;

  /// The optimizer changes it.
  bool learns(const Parameter& parameter) const;
  Index parameter_count() const;
  double weight_bytes() const;

  /// Makes room for the weights and gives them their first values.
  void allocate(Index seed);
  /// Gives a parameter memory of its own in place of its base, whose values no longer count.
  void detach(int position);
  /// Whether it keeps the values of its base, so that nothing need store it.
  bool is_borrowed(const Parameter& parameter) const;
  /// Lets go of the memory of a node's weights that lie in a file, until they are read again.
  void forget_bases(int node) const;
  /// For a model that only predicts, once its weights and outputs are final. In int16, each batch
  /// normalization becomes a part of the convolution before it. f32 keeps the bits of a run's own
  /// evaluation.
  void fold_batch_norms();
  const auto& backed_layers() const { return graph_.backed_layers; }
  /// Every parameter that is not borrowed, learned or not, in PyTorch's layout.
  std::vector<NamedTensor> tensors() const;
  /// The same layers on the same weights, set up for one sequence that grows. Throws InputError.
  Model for_generating(int growing_input = 0) const;
  /// In place of `allocate`: each tensor is the other model's of the same name without `prefix`.
  /// Any that it lacks gets its first values.
  void share_weights(const Model& other, const std::string& prefix);
  /// The values of the tensor of this name, or none.
  std::span<float> find_tensor(const std::string& name) const;
  const ModelPlan& plan() const { return plan_; }

 private:
  /// Gives each tensor that has a base its values: where they lie if it can, and else a copy.
  void copy_bases();
  void hand_out_parameters();

  ModelPlan plan_;
  Graph graph_;
  int input_count_ = 0;
  int wanted_outputs_ = 0;
  Arithmetic arithmetic_;
  std::vector<Buffer> storage_;
};

/// Whether a name fits a pattern in which `*` is any text.
bool name_matches(const std::string& pattern, const std::string& name);

}  // namespace netkiln
