#pragma once

#include "engine/graph_builder.hpp"

namespace netkiln {

/// One layer while it is expanded. The nodes of formulas are its own for as long as it lives.
class GraphBuilder::Site final : public Expansion {
 public:
  Site(GraphBuilder& builder, const Choice<Layer>& choice, Naming naming, const Scope& outer,
       Entries<Expression> inputs);
  ~Site() override { builder_.site_ = parent_; }
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;

  /// What `result` gives, as this layer's, before any activation.
  Expression expand(const std::function<Expression()>& result);
  /// Makes its layer, and gives that layer's result.
  Expression run_layer();
  /// Whether its activation has followed each of its copies.
  bool has_copies() const { return has_copies_; }
  Expression add_derived(std::unique_ptr<Layer> layer, std::vector<int> inputs);

  const Entries<Expression>& inputs() const override { return inputs_; }
  Shape row_shape(const Expression& tensor) override;
  Index channels_needed() const override;
  const Value& vars() const override { return *vars_; }
  Expression parameter(const ParameterSpec& spec) override;
  Expression call(const Value& layer, const std::vector<Expression>& inputs) override;
  Expression chain(const std::vector<Value>& layers, const Expression& input,
                   const Entries<Expression>& known) override;
  Expression run_itself() override;
  Expression recur(const std::vector<Shape>& states, const Step& step) override;
  Expression copy(Index number, const Expression& input,
                  const std::function<Expression(Expansion&)>& body) override;
  bool has_run(const std::string& type) const override;

 private:
  /// Its mistakes are shown at this layer, unless it has a place of its own.
  Choice<Layer> sublayer(Value layer) const;
  /// The node that holds a formula's result takes the layer's own name.
  Expression finished(const Expression& result);
  Expression run_backed(const std::shared_ptr<BackedLayer>& layer);
  InputError located(const InputError& error) const;

  GraphBuilder& builder_;
  Site* parent_;
  int depth_;
  const Choice<Layer>& choice_;
  Naming naming_;
  Scope scope_;
  Entries<Expression> inputs_;
  std::map<std::string, int> calls_;
  std::vector<int> derived_nodes_;
  bool has_copies_ = false;
  /// It is within a recurrent step, whose one node learns.
  bool is_in_learning_step_;
  const Value* vars_;
  /// The backed layer that it is or lies below, if any, and where the names below that one start.
  const BackedLayer* backed_;
  std::size_t backed_prefix_;
};

}  // namespace netkiln
