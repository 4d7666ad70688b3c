#pragma once

#include <memory>
#include <netkiln/layer.hpp>
#include <string>
#include <vector>

#include "config/experiment.hpp"
#include "engine/buffer.hpp"
#include "kernels/arithmetic.hpp"
#include "support/safetensors.hpp"

namespace netkiln {

/// An input of the model, or one layer in its place.
struct Node {
  /// The full name, such as "stage.0.conv". A node that the engine adds has a name below its
  /// owner's, such as "hidden.relu".
  std::string name;
  Choice<Layer> choice = {};
  /// Null for an input.
  std::unique_ptr<Layer> layer = {};
  /// Positions of earlier nodes.
  std::vector<int> inputs = {};
  LayerSetup setup = {};
  Shape shape = {};
  bool frozen = false;
  /// In the order of `setup.parameters`; empty until Model::allocate.
  std::vector<std::span<float>> parameters = {};

  bool learns() const;
  /// It updates some parameters itself, such as running statistics.
  bool keeps_state() const;
  double weight_bytes() const;
  Index parameter_count() const;
  /// Of one row's forward pass.
  double flops() const;
};

/// A graph of layers with its weights. Inputs come first, and the last node is the output.
class Model {
 public:
  /// Expands blocks and infers shapes, but allocates nothing. Throws InputError.
  Model(const std::vector<Choice<Layer>>& layers, const Entries<Shape>& inputs,
        Index outputs_needed, Arithmetic arithmetic = Arithmetic::native);

  const std::vector<Node>& nodes() const { return nodes_; }
  /// Of every plan of this model, whether it trains or evaluates.
  Arithmetic arithmetic() const { return arithmetic_; }
  int input_count() const { return input_count_; }
  /// Of all inputs together.
  Index input_width() const;
  const Node& output() const { return nodes_.back(); }
  /// The name of the last layer as it was written.
  const std::string& output_name() const { return output_name_; }
  double weight_bytes() const;

  /// Makes room for the weights and gives them their first values.
  void allocate(Index seed);
  /// Every parameter, learned or not, as `<layer>.<name>` in PyTorch's layout.
  std::vector<NamedTensor> tensors() const;

 private:
  std::vector<Node> nodes_;
  int input_count_ = 0;
  std::string output_name_;
  Arithmetic arithmetic_;
  std::vector<Buffer> storage_;
};

}  // namespace netkiln
