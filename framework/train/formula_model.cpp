#include "train/formula_model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formula/language/progress.hpp"

namespace netkiln {
namespace {

class ComputedLayer final : public FormulaLayer {
 public:
  explicit ComputedLayer(std::function<Expression(Expansion&)> body) : body_(std::move(body)) {}

  Expression expand(Expansion& expansion) const override { return body_(expansion); }

 private:
  std::function<Expression(Expansion&)> body_;
};

/// Each call has a name of its own, and so draws of its own.
class AugmentingLayer final : public Layer {
 public:
  explicit AugmentingLayer(std::vector<Choice<Transform>> choices) : choices_(std::move(choices)) {}

  Shape setup(LayerSetup& setup) override {
    for (const Choice<Transform>& choice : choices_) {
      try {
        transforms_.emplace_back(choice.make())->setup(setup.input());
      } catch (const InputError& error) {
        throw choice.locate(error, "transform '" + choice.type() + "': ");
      }
    }
    setup.scratch = setup.input().size();
    return setup.input();
  }

  void forward(const Pass& pass) const override {
    std::ranges::copy(pass.input().all(), pass.output.data);
    for (Index number = 0; number < std::ssize(transforms_); ++number) {
      const Random random = pass.random.fork(number);
      for (Index row = 0; row < pass.rows; ++row) {
        transforms_[number]->apply({pass.output.row(row), pass.scratch.first(pass.output.width),
                                    random.fork(pass.first_row + row)});
      }
    }
  }

  void backward(const Pass& /*pass*/) const override {}

 private:
  std::vector<Choice<Transform>> choices_;
  std::vector<std::unique_ptr<Transform>> transforms_;
};

/// Registers a layer type that no experiment can name, and returns a layer of that type.
template <class Made, class Argument>
Value private_layer(Registry& registry, const std::string& name, const Argument& argument) {
  const std::string type = '(' + name + ')';
  registry.add({Kind::layer, type, {}, [argument](auto&&...) -> std::unique_ptr<Component> {
                  return std::make_unique<Made>(argument);
                }});
  return Value::map().set("type", Value::of_text(type)).set("name", Value::of_text(name));
}

ModelPlan plan_of_formula(const FormulaModel::Definition& definition, Registry& registry,
                          ModelPlan plan) {
  std::vector<Value> callable;
  for (const Choice<Layer>& layer : definition.layers) {
    callable.push_back(layer.value());
  }
  for (const auto& [name, transforms] : definition.augmentations) {
    callable.push_back(private_layer<AugmentingLayer>(registry, "augment " + name, transforms)
                           .set("name", Value::of_text(name)));
  }
  const WantedOutput first = plan.outputs.empty() ? WantedOutput() : plan.outputs.front();
  plan.outputs.clear();
  std::vector<Value> keepers;
  while (keepers.size() < definition.result_count) {
    const std::string name = fmt::format("result {}", keepers.size() + 1);
    keepers.push_back(private_layer<ComputedLayer>(
        registry, name, [](Expansion& expansion) { return expansion.input(); }));
    plan.outputs.push_back({.layer = definition.name + '.' + name,
                            .values = first.values,
                            .channels = first.channels});
  }
  const auto body = [callable, keepers, results = definition.results](Expansion& expansion) {
    formula::Scope scope =
        formula::scope_with_vars(expansion.inputs()[0].second.graph(), &expansion.vars());
    for (const auto& [name, input] : expansion.inputs()) {
      scope.names[name] = input;
    }
    for (const Value& layer : callable) {
      scope.layers[layer.find("name")->text] = [&](const std::vector<Expression>& given) {
        return expansion.call(layer, given);
      };
    }
    Expression last;
    for (auto keeper = keepers.begin(); const Expression& result : results(expansion, scope)) {
      last = expansion.call(*keeper++, {result});
    }
    return last;
  };
  Value whole = private_layer<ComputedLayer>(registry, definition.name, body);
  Value names = Value::list();
  for (const ModelInput& input : plan.inputs) {
    names.items.push_back(Value::of_text(input.name));
  }
  whole.set("inputs", names).place = definition.place;
  plan.layers = {Choice<Layer>(whole, registry)};
  plan.train_only.clear();
  plan.allows_unread = true;
  return plan;
}

}  // namespace

std::shared_ptr<Registry> copied_registry(const Registry& registry,
                                          const std::function<void(Registration&)>& change) {
  auto copy = std::make_shared<Registry>();
  for (Registration known : registry.all()) {
    if (change && known.kind == Kind::layer) {
      change(known);
    }
    copy->set_origin(known.origin);
    copy->add(std::move(known));
  }
  return copy;
}

FormulaModel::FormulaModel(const Definition& definition, const Registry& known, ModelPlan plan)
    : registry(copied_registry(known)),
      model(plan_of_formula(definition, *registry, std::move(plan))) {}

}  // namespace netkiln
