#include "formula/language/library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "formula/language/formula.hpp"

namespace netkiln::formula {
namespace {

struct Parameter {
  std::string name;
  std::optional<Object> preset = {};
  /// `*shape`, which takes all further values or one list of them.
  bool takes_rest = false;
};

/// A definition, which is parsed when it is first called.
struct Function {
  Definition definition;
  std::once_flag is_parsed = {};
  std::vector<Parameter> parameters = {};
  std::optional<Formula> body = {};

  void parse() {
    const std::string& signature = definition.signature;
    const Value brackets = Value::of_text('f' + signature.substr(signature.find('(')));
    const std::vector<Syntax> call = parse_formula(brackets);
    Graph graph;
    Scope none{graph};
    for (const Syntax& given : std::span(call[0].children[0].children).subspan(1)) {
      Parameter& parameter = parameters.emplace_back(Parameter{given.text});
      if (given.kind == Syntax::Kind::starred) {
        parameter = {given.children[0].text, {}, true};
      } else if (given.kind == Syntax::Kind::keyword) {
        const std::size_t start = given.start + given.length + 1;
        const std::size_t end = brackets.text.find_first_of(",)", start);
        parameter.preset = Formula(brackets, start, brackets.text.size() - end).run(none);
      }
    }
    if (definition.body != nullptr) {
      body.emplace(Value::of_text(definition.body));
    }
  }
};

const std::map<std::string, std::shared_ptr<Function>>& all_functions() {
  static const auto functions = [] {
    std::vector<Definition> definitions = native_functions();
    std::ranges::move(composite_functions(), std::back_inserter(definitions));
    std::map<std::string, std::shared_ptr<Function>> by_name;
    for (Definition& definition : definitions) {
      const std::string names =
          definition.signature.substr(0, definition.signature.find('(')) + '|';
      const std::shared_ptr<Function> function(new Function{std::move(definition)});
      for (std::size_t start = 0; start < names.size(); start = names.find('|', start) + 1) {
        by_name[names.substr(start, names.find('|', start) - start)] = function;
      }
    }
    return by_name;
  }();
  return functions;
}

std::string signature_of(const std::string& name, const Function& function) {
  const std::string& all = function.definition.signature;
  return name + all.substr(all.find('('));
}

std::vector<Object> bound(const std::string& name, const Function& function,
                          std::vector<Object> values, const Entries<Object>& keywords) {
  const std::vector<Parameter>& parameters = function.parameters;
  const auto mistake = [&](const std::string& what) {
    return InputError(name + ' ' + what, "it is " + signature_of(name, function));
  };
  const Index last = std::ssize(parameters) - 1;
  if (parameters.back().takes_rest && std::ssize(values) > last &&
      (std::ssize(values) > last + 1 || !values.back().is_tuple())) {
    Object rest(std::vector(values.begin() + last, values.end()));
    values.resize(last);
    values.push_back(std::move(rest));
  }
  if (values.size() > parameters.size()) {
    throw mistake(
        fmt::format("takes at most {} values, but has {}", parameters.size(), values.size()));
  }
  std::vector<std::optional<Object>> given(values.begin(), values.end());
  given.resize(parameters.size());
  static const std::map<std::string, std::string> other_names{
      {"axis", "dim"}, {"keepdims", "keepdim"}, {"input", "x"}, {"is_causal", "causal"}};
  for (const auto& [written, value] : keywords) {
    const std::string& key = other_names.contains(written) ? other_names.at(written) : written;
    const auto at = std::ranges::find(parameters, key, &Parameter::name) - parameters.begin();
    if (key == "dtype" || key == "device" || key == "inplace") {
      continue;
    }
    if (at > last || given[at]) {
      throw mistake(
          fmt::format(fmt::runtime(at > last ? "has no '{}'" : "is given '{}' twice"), key));
    }
    given[at] = value;
  }
  values.clear();
  for (const Parameter& parameter : parameters) {
    const std::optional<Object>& own = given[values.size()];
    if (!own && !parameter.preset) {
      throw mistake(fmt::format("needs '{}'", parameter.name));
    }
    values.push_back(own ? *own : *parameter.preset);
  }
  return values;
}

}  // namespace

Extents Arguments::extents(std::size_t number) const {
  Extents shape;
  std::ranges::transform(values[number].listed(), std::back_inserter(shape), &Object::extent);
  return shape;
}

bool has_function(const std::string& name) { return all_functions().contains(name); }

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& entry : all_functions()) {
    if (!entry.first.starts_with('_')) {
      names.push_back(entry.first);
    }
  }
  return names;
}

std::vector<std::string> function_signatures() {
  std::vector<std::string> signatures = function_names();
  for (std::string& name : signatures) {
    name = signature_of(name, *all_functions().at(name));
  }
  return signatures;
}

Object call_function(Graph& graph, const std::string& name, std::vector<Object> values,
                     const Entries<Object>& keywords) {
  if (std::optional<Object> plain =
          keywords.empty() ? on_plain_values(name, values) : std::nullopt) {
    return *plain;
  }
  if (!has_function(name)) {
    throw InputError(name + " takes no names for its values", "write the values alone");
  }
  Function& function = *all_functions().at(name);
  std::call_once(function.is_parsed, [&function] { function.parse(); });
  values = bound(name, function, std::move(values), keywords);
  if (!function.body) {
    return function.definition.native({graph, std::move(values)});
  }
  Scope scope{graph};
  for (std::size_t i = 0; i < values.size(); ++i) {
    scope.names[function.parameters[i].name] = std::move(values[i]);
  }
  return function.body->run(scope);
}

Expression plain_attention(const Fusion& fusion, const std::vector<Expression>& operands) {
  const bool is_rope = fusion.kind == Fusion::Kind::rope;
  std::vector<Object> values(operands.begin(), operands.end());
  values.push_back(is_rope ? Object(fusion.base) : Object(fusion.is_causal));
  if (!is_rope) {
    values.emplace_back(fusion.dropout);
  }
  return call_function(operands[0].graph(), is_rope ? "_rope" : "_attend", std::move(values))
      .expression;
}

}  // namespace netkiln::formula
