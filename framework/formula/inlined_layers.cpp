#include "formula/inlined_layers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formula/language/formula.hpp"

namespace netkiln::formula {
namespace {

const std::map<std::string, const char*> layer_formulas{
    {"dense", "linear(x, weight, bias if has_bias else None)"},
    {"linear", "linear(x, weight, bias if has_bias else None)"},
    {"layer_norm", "layer_norm(x, weight.shape, weight, bias, epsilon)"},
    {"rms_norm", "rms_norm(x, weight.shape, weight, epsilon)"},
    {"dropout", "dropout(x, rate, training)"},
    {"add", "sum(stack(inputs, -1), -1)"},
    {"relu", "relu(x)"},
    {"leaky_relu", "leaky_relu(x, slope)"},
    {"elu", "elu(x)"},
    {"gelu", "gelu(x)"},
    {"sigmoid", "sigmoid(x)"},
    {"silu", "silu(x)"},
    {"softmax", "softmax(x, -1)"},
    {"softplus", "softplus(x)"},
    {"tanh", "tanh(x)"}};

}  // namespace

Expression inlined_layer(const Choice<Layer>& choice, Expansion& expansion) {
  const Registration& type = *choice.registry().find(Kind::layer, choice.type());
  const Expression x = expansion.inputs()[0].second;
  if (!layer_formulas.contains(type.name) || !type.origin.empty() ||
      (type.name == "dense" && x.rank() != 2)) {
    std::vector<std::string> names;
    names.reserve(layer_formulas.size());
    for (const auto& entry : layer_formulas) {
      names.push_back(entry.first);
    }
    throw InputError(
        fmt::format("'{}' cannot run on this tensor within a step of a module with 'state'",
                    type.name),
        fmt::format("put it before or after that module; a step can call modules, formulas and {}",
                    fmt::join(names, ", ")));
  }
  Scope scope{x.graph()};
  for (const Option& option : type.description.options) {
    const Value* given = choice.value().find(option.name);
    if (const Value& value = given != nullptr ? *given : option.default_value; value.is_scalar()) {
      scope.names[option.name == "bias" ? "has_bias" : option.name] = Object::of(value);
    }
  }
  LayerSetup setup;
  std::vector<Object> inputs;
  for (const auto& input : expansion.inputs()) {
    setup.inputs.push_back(expansion.row_shape(input.second));
    inputs.emplace_back(input.second);
  }
  if (const Value* units = choice.value().find("units");
      units != nullptr && units->text == "auto") {
    setup.outputs_needed = expansion.channels_needed();
  }
  choice.make()->setup(setup);
  for (const ParameterSpec& parameter : setup.parameters) {
    scope.names[parameter.name] = expansion.parameter(parameter);
  }
  scope.names["x"] = x;
  scope.names["inputs"] = inputs;
  return Formula(Value::of_text(layer_formulas.at(type.name))).tensor(scope);
}

}  // namespace netkiln::formula
