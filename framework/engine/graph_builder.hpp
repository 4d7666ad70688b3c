#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model.hpp"
#include "formula/lowering.hpp"

namespace netkiln {

/// Turns layers as they were written into nodes: expands each, resolves `inputs` and `shares`, and
/// infers shapes.
class GraphBuilder {
 public:
  static constexpr int most_nodes = 10'000;
  static constexpr int deepest_layer = 128;

  explicit GraphBuilder(const ModelPlan& plan);

  Graph build() &&;

 private:
  /// A list of layers: the model's own, a module's, or one copy of a block's.
  struct Scope {
    std::string prefix;
    bool frozen = false;
    const Scope* outer = nullptr;
    /// A module's inputs; or a block's name, which within it stands for the copy's input.
    Entries<Expression> known = {};
    /// In one that shares another's parameters, that one's prefix.
    std::string shared_prefix = {};
  };

  /// A layer's name, and that of the layer whose parameters it takes, if any.
  struct Naming {
    std::string name;
    std::string shares;
    bool frozen;

    Naming below(const std::string& part) const {
      return {name + '.' + part, shares.empty() ? "" : shares + '.' + part, frozen};
    }
  };

  class Site;

  Naming naming_of(const Choice<Layer>& choice, const Scope& scope) const;
  Expression add_written_layer(const Choice<Layer>& choice, const Scope& scope,
                               const Expression& previous);
  Expression add_layer(const Choice<Layer>& choice, const Naming& naming, const Scope& scope,
                       Entries<Expression> inputs);
  Expression add_activation(const Choice<Layer>& activation, const Naming& owner,
                            const Scope& scope, const Expression& input);
  /// The same values, held by a node.
  Expression stored(const Expression& tensor);
  int add_node(Node node, const std::string& shares);
  /// While generating: whether a node has the growing input behind it. If so, it then reads those
  /// that have not through a node that keeps their values.
  bool joins_growing_sequence(Node& node);
  Expression tensor_of(int node);
  void name_result(const std::string& name, const Expression& result);

  Expression find_input(const std::string& name, const Choice<Layer>& reader,
                        const Scope& scope) const;
  std::string find_shared(const Choice<Layer>& sharer, const Scope& scope) const;
  std::vector<std::string> known_names(const Scope& scope) const;
  /// The output that the model's layer at this position leads to.
  const WantedOutput& output_after(std::size_t position) const;
  void find_outputs(int last);
  void add_losses();
  /// Returns the node with its value for each position.
  int add_loss(int number);
  Expression add_targets(int number, const Choice<Layer>& choice);
  void require_all_used() const;

  const ModelPlan& plan_;
  Graph graph_;
  formula::Lowering lowering_;
  /// As Graph::results, and also those within a recurrent step, which no node holds.
  std::map<std::string, Expression> results_;
  /// The name in the model's table of each parameter that a formula shares.
  std::map<std::string, std::string> shared_parameters_;
  /// The layer that is being expanded, whose nodes those of a formula are.
  Site* site_ = nullptr;
  Index layers_expanded_ = 0;
  const WantedOutput* wanted_ = nullptr;
};

}  // namespace netkiln
