#include "config/module_layer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/load.hpp"
#include "config/tree.hpp"
#include "formula/language/progress.hpp"

namespace netkiln {
namespace {

Value computed_in(Value value, formula::Scope& scope) {
  formula::compute_expressions(value, scope);
  return value;
}

/// A module's own `$(…)` mean nothing outside it.
Value without_expressions(Value tree) {
  tree.expression.clear();
  for (Value& item : tree.items) {
    item = without_expressions(std::move(item));
  }
  return tree;
}

Shape shape_in(const Value& written, formula::Scope& scope, const Registry& registry) {
  Option option{.name = "shape", .help = "List its sizes.", .type = OptionTraits<Shape>::type()};
  option.at_least(1).default_value = Value::list();
  return OptionTraits<Shape>::read(check_option(computed_in(written, scope), option, registry),
                                   registry);
}

}  // namespace

void ModuleLayer::name_inputs(const std::vector<Expression>& inputs, formula::Scope& scope) const {
  const std::vector<std::string>& names = module_->section.inputs;
  if (inputs.size() != names.size()) {
    throw InputError::in_option("inputs",
                                fmt::format("the module '{}' has the inputs {}, but is given {}",
                                            module_->name, joined(names), inputs.size()),
                                "give it one for each");
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    scope.names[names[i]] = inputs[i];
  }
}

void ModuleLayer::set_options(const Expansion& expansion, formula::Scope& scope) const {
  for (const auto& [name, preset] : module_->section.options) {
    const Value* given = given_.find(name);
    const bool is_given = given != nullptr && !given->is_null();
    if (formula::is_scheduled(is_given ? *given : preset, scope.vars)) {
      formula::Scope own = is_given ? formula::scope_with_vars(scope.graph, scope.vars) : scope;
      scope.names[name] = formula::expression_in(is_given ? *given : preset).run(own);
      continue;
    }
    const Value value = is_given ? *given : computed_in(preset, scope);
    formula::Object option =
        value.text == "auto" ? expansion.channels_needed() : formula::Object::of(value);
    // Checking has written a whole number such as 100000 with an exponent.
    if (option.is_number() && preset.text.find_first_of(".eE") == std::string::npos &&
        option.kind == formula::Object::Kind::number && std::abs(option.real) < 1e15 &&
        option.real == std::floor(option.real)) {
      option = option.extent();
    }
    scope.names[name] = std::move(option);
  }
}

ParameterSpec ModuleLayer::parameter_spec(const std::string& name, const ParameterSection& section,
                                          formula::Scope& scope) const {
  ParameterSpec spec{name, shape_in(section.shape, scope, registry_)};
  const Value init = computed_in(section.init, scope);
  if (init.is_scalar() && formula::Object::of(init).is_number()) {
    spec.value = static_cast<float>(init.number());
  } else {
    spec.initializer = {check_component(init.is_null() ? Value::of_text("fan_in_uniform") : init,
                                        Kind::initializer, registry_),
                        registry_};
  }
  // As PyTorch counts them.
  const Index first = spec.shape.rank() == 0 ? 1 : spec.shape[0];
  spec.fan_in = spec.shape.rank() < 2 ? first : spec.shape.size() / first;
  spec.fan_out = spec.shape.rank() < 2 ? first : spec.shape.size() / spec.shape[1];
  return spec;
}

std::vector<Value> ModuleLayer::checked_layers(formula::Scope& scope) const {
  const Option option{.name = "layers",
                      .help = "List them.",
                      .type = OptionTraits<std::vector<Choice<Layer>>>::type()};
  const Value layers = computed_in(Value::list(module_->section.layers), scope);
  return check_option(without_expressions(layers), option, registry_).items;
}

Expression ModuleLayer::recur(Expansion& expansion, formula::Scope& sizes,
                              formula::Scope& scope) const {
  const Entries<Value>& named = module_->section.state;
  std::vector<Shape> shapes;
  for (const auto& state : named) {
    shapes.push_back(shape_in(state.second, sizes, registry_));
  }
  return expansion.recur(shapes, [&](const auto& inputs, std::vector<Expression>& states) {
    name_inputs(inputs, scope);
    for (std::size_t i = 0; i < named.size(); ++i) {
      scope.names[named[i].first] = states[i];
    }
    const Expression result = module_->forward.value().tensor(scope);
    for (std::size_t i = 0; i < named.size(); ++i) {
      const formula::Object& next = scope.names[named[i].first];
      if (!next.is_tensor() || next.expression.shape() != states[i].shape()) {
        throw InputError(fmt::format("the state '{}' is {} for each row, but ends the step as {}",
                                     named[i].first, shapes[i].text(), next.description()),
                         "give it the same shape in 'state' and in 'forward'",
                         named[i].second.place);
      }
      states[i] = next.expression;
    }
    return result;
  });
}

Expression ModuleLayer::expand(Expansion& expansion) const {
  const ModuleSection& section = module_->section;
  formula::Graph& graph = expansion.inputs()[0].second.graph();
  std::vector<Expression> inputs;
  std::vector<Expression> longest;
  for (const auto& [name, input] : expansion.inputs()) {
    inputs.push_back(input);
    // A `$(…)` sees a sequence at its longest, or with `state` one step of it.
    Extents shape = input.shape();
    for (Extent& extent : std::span(shape).subspan(shape.empty() ? 0 : 1)) {
      extent = extent.depends_on(Extent::rows()) ? extent : extent.at(graph.most);
    }
    if (!section.state.empty() && shape.size() > 2) {
      shape.erase(shape.begin() + 1);
    }
    longest.push_back(graph.constant(0).expand(shape));
  }
  formula::Scope sizes = formula::scope_with_vars(graph, &expansion.vars());
  name_inputs(longest, sizes);
  set_options(expansion, sizes);
  const std::vector<Value> layers = checked_layers(sizes);
  if (!module_->forward) {
    Entries<Expression> known;
    for (const Expression& input : inputs) {
      known.emplace_back(section.inputs[known.size()], input);
    }
    return expansion.chain(layers, inputs[0], known);
  }
  formula::Scope scope = sizes;
  name_inputs(inputs, scope);
  for (const auto& [name, parameter] : section.parameters) {
    scope.names[name] = expansion.parameter(parameter_spec(name, parameter, sizes));
  }
  for (const Value& layer : layers) {
    scope.layers[layer.find("name")->text] = [&](const std::vector<Expression>& given) {
      return expansion.call(layer, given);
    };
  }
  return section.state.empty() ? module_->forward->tensor(scope) : recur(expansion, sizes, scope);
}

}  // namespace netkiln
