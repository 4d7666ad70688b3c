#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model.hpp"

namespace netkiln {

/// Turns layers as they were written into nodes: expands blocks, resolves `inputs`, infers shapes.
class GraphBuilder {
 public:
  static constexpr int most_nodes = 10'000;

  GraphBuilder(const Entries<Shape>& inputs, Index outputs_needed);

  std::vector<Node> build(const std::vector<Choice<Layer>>& layers) &&;

 private:
  /// A list of layers: the model's own, or one copy of a block's.
  struct Scope {
    std::string prefix;
    bool frozen = false;
    const Scope* outer = nullptr;
    /// Within a block, the block's name stands for the copy's input.
    std::string block_name = {};
    int input = 0;
  };

  /// Each of these returns the node that holds the result.
  int add_layers(const std::vector<Choice<Layer>>& layers, const Scope& scope, int previous);
  int add_written_layer(const Choice<Layer>& choice, const Scope& scope, int previous);
  int add_block(const LayerGroup& block, const Choice<Layer>& choice, const Scope& scope,
                int input);
  int add_shortcut(const Choice<Layer>& block, const Scope& copy, int body);
  int add_activation(const Choice<Layer>& activation, const std::string& owner, int input,
                     bool frozen);
  int add_node(const Choice<Layer>& choice, const std::string& name, std::vector<int> inputs,
               bool frozen);

  int find_input(const std::string& name, const Choice<Layer>& reader, const Scope& scope) const;
  void require_all_used() const;

  std::vector<Node> nodes_;
  std::map<std::string, int> results_;
  Index outputs_needed_;
};

}  // namespace netkiln
