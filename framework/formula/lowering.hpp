#pragma once

#include <netkiln/expansion.hpp>
#include <set>

#include "formula/layers/derived_layer.hpp"

namespace netkiln::formula {

/// The formulas of one model, and their way into its nodes. Operations are only recorded until a
/// layer or a head needs a tensor. Then each matmul with weights, each attention and each
/// recurrence becomes a node, and all that lies between them one node more. A tensor that is not
/// stored so is computed again wherever it is read.
class Lowering {
 public:
  /// Adds a node on these nodes to the model, and returns its tensor.
  using AddNode = std::function<Expression(std::unique_ptr<Layer> layer, std::vector<int> inputs)>;

  explicit Lowering(AddNode add_node) : add_node_(std::move(add_node)) {}

  Graph& graph() { return graph_; }
  /// A node's values. `steps` is its first extent, which for uneven rows has one unknown.
  Expression tensor_of(int node, const Shape& shape, const Extent& steps);
  /// Its name is its whole name. One that is declared again is the same tensor.
  Expression parameter(const ParameterSpec& spec);

  /// The node that holds a tensor, which is added if there is none. A first axis that has several
  /// entries for each row becomes two. Throws InputError if no node can have its shape.
  int store(const Expression& tensor);
  bool can_store(const Expression& tensor) const {
    return node_shape(tensor.id()) && !depends_on_state(tensor);
  }

  /// See Expansion::recur.
  Expression recur(const std::vector<Expression>& sequences, const std::vector<Shape>& states,
                   const Expansion::Step& step);
  bool is_recurring() const { return steps_.has_value(); }
  bool depends_on_state(const Expression& tensor) const;

 private:
  std::optional<Extents> node_shape(int id) const;
  bool has_own_layer(int id) const;
  int add_fusion(int id);
  void store_fusions(const std::vector<int>& roots);
  void store_before_rows_mix(int id);
  int add_region(int id, const Extents& shape);
  /// The region of these results, and the nodes that it reads.
  std::pair<std::unique_ptr<Region>, std::vector<int>> cut_out(const std::vector<int>& results,
                                                               const Extents& shape,
                                                               const std::vector<int>& states = {});
  std::vector<int> nodes_to_read(const std::vector<int>& order, const Extents& shape) const;

  std::set<int> depending_on_state(const std::vector<int>& order) const;
  std::vector<int> loop_outputs(int result, const std::vector<int>& next_states) const;
  void hoist(const std::vector<int>& results);
  void require_separate_steps(const std::vector<int>& results) const;

  AddNode add_node_;
  Graph graph_;
  /// Each node's tensor, by its position.
  std::map<int, int> nodes_;
  std::vector<ParameterSpec> parameters_;
  std::map<std::string, Expression> parameters_by_name_;
  /// Of the sequences whose one step is being recorded.
  std::optional<Extent> steps_;
  Index states_made_ = 0;
};

}  // namespace netkiln::formula
