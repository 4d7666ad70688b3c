#pragma once

#include <functional>
#include <netkiln/expression.hpp>
#include <netkiln/layer.hpp>
#include <netkiln/loss.hpp>

namespace netkiln {

/// A layer's place in a model that is being built. `Layer::expand` gives its result from here.
class Expansion {
 public:
  virtual ~Expansion() = default;

  /// Each by its name in `inputs`, or as `x` if it is the layer above.
  virtual const Entries<Expression>& inputs() const = 0;
  /// The only one. Throws InputError if there are several.
  Expression input() const;
  /// Without the batch axis, and for a sequence at its longest.
  virtual Shape row_shape(const Expression& tensor) = 0;
  /// What `auto` stands for: the channels that the next head needs. Throws InputError without one.
  virtual Index channels_needed() const = 0;
  /// The experiment's `vars`.
  virtual const Value& vars() const = 0;

  /// A tensor of this layer, which is saved as `<layer>.<name>`.
  virtual Expression parameter(const ParameterSpec& spec) = 0;
  /// The result of a formula in PyTorch's notation, which sees these names and the `vars`.
  Expression formula(const Value& text, const Entries<Expression>& names) const;
  Expression formula(const std::string& text, const Entries<Expression>& names) const {
    return formula(Value::of_text(text), names);
  }

  /// Runs a layer below this one: a map of its `type`, `name` and options. A second call of one
  /// name has the same weights.
  virtual Expression call(const Value& layer, const std::vector<Expression>& inputs) = 0;
  /// Runs such layers in order, each on the one before it or on its `inputs`, which may name
  /// `known` tensors.
  virtual Expression chain(const std::vector<Value>& layers, const Expression& input,
                           const Entries<Expression>& known) = 0;
  /// Runs this layer's own `setup`, `forward` and `backward` on its inputs.
  virtual Expression run_itself() = 0;

  /// Runs `step` along sequences, and gives the sequence of its results. It gets one step of each
  /// input, and the states, which start at zero and which it replaces with their next values.
  using Step = std::function<Expression(const std::vector<Expression>& inputs,
                                        std::vector<Expression>& states)>;
  virtual Expression recur(const std::vector<Shape>& states, const Step& step) = 0;

  /// One of a block's copies, named below it by its number. The block's activation follows each.
  virtual Expression copy(Index number, const Expression& input,
                          const std::function<Expression(Expansion&)>& body) = 0;
  /// Whether a layer of this type has been run below this one.
  virtual bool has_run(const std::string& type) const = 0;
};

/// A layer that gives only its forward pass, in `expand`.
struct FormulaLayer : Layer {
  Expression expand(Expansion& expansion) const override = 0;

  Shape setup(LayerSetup& setup) final { return setup.input(); }
  void forward(const Pass& /*pass*/) const final {}
  void backward(const Pass& /*pass*/) const final {}
};

/// A loss that gives only its formula, which the model computes as it does a layer's.
struct FormulaLoss : Loss {
  /// It sees `output`, `target`, and any layer or input by its name.
  virtual Value formula() const = 0;

  /// All the names that the formula reads. Throws InputError if it is none.
  std::vector<std::string> names() const;
  void validate() const override { names(); }
  bool needs_target() const final;
  /// Its outputs are the formula's results.
  double evaluate(const LossPass& pass) const final;
};

}  // namespace netkiln
