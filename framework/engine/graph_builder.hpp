#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model.hpp"

namespace netkiln {

/// Turns layers as they were written into nodes: expands blocks, resolves `inputs` and `shares`,
/// and infers shapes.
class GraphBuilder {
 public:
  static constexpr int most_nodes = 10'000;

  explicit GraphBuilder(const ModelPlan& plan);

  Graph build() &&;

 private:
  /// A list of layers: the model's own, or one copy of a block's.
  struct Scope {
    std::string prefix;
    bool frozen = false;
    const Scope* outer = nullptr;
    /// Within a block, the block's name stands for the copy's input.
    std::string block_name = {};
    int input = 0;
    /// In a block that shares another's parameters, that one's prefix.
    std::string shared_prefix = {};
  };

  /// A node's name, and that of the node whose parameters it takes, if any.
  struct Naming {
    std::string name;
    std::string shares;
    bool frozen;

    Naming below(const std::string& part) const {
      return {name + '.' + part, shares.empty() ? "" : shares + '.' + part, frozen};
    }
  };

  /// Each of these returns the node that holds the result.
  int add_layers(const std::vector<Choice<Layer>>& layers, const Scope& scope, int previous);
  int add_written_layer(const Choice<Layer>& choice, const Scope& scope, int previous);
  int add_block(const LayerGroup& block, const Choice<Layer>& choice, const Naming& naming,
                const Scope& scope, int input);
  int add_shortcut(const LayerGroup& block, const Choice<Layer>& choice, const Scope& copy,
                   int body);
  int add_activation(const Choice<Layer>& activation, const Naming& owner, int input);
  int add_node(const Choice<Layer>& choice, const Naming& naming, std::vector<int> inputs);

  int find_input(const std::string& name, const Choice<Layer>& reader, const Scope& scope) const;
  std::string find_shared(const Choice<Layer>& sharer, const Scope& scope) const;
  std::vector<std::string> known_names(const Scope& scope) const;
  /// The output that the model's layer at this position leads to.
  const WantedOutput& output_after(std::size_t position) const;
  void find_outputs(int last);
  void require_all_used() const;

  const ModelPlan& plan_;
  Graph graph_;
  /// Each node by its own name, which for a layer with an activation is not that of its result.
  std::map<std::string, int> nodes_by_name_;
  const WantedOutput* wanted_ = nullptr;
};

}  // namespace netkiln
