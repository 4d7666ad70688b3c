#include "formula/language/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/expansion.hpp>
#include <numbers>

#include "formula/graph/elementwise.hpp"
#include "formula/language/library.hpp"
#include "formula/language/progress.hpp"

namespace netkiln::formula {
namespace {

using Part = Syntax::Kind;

/// `torch.`, `F.` and the like, which change nothing.
bool is_prefix(const Syntax& node, const Scope& scope) {
  constexpr std::array prefixes{"torch", "F",          "math",    "self",
                                "nn",    "functional", "special", "linalg"};
  return std::ranges::count(prefixes, node.text) > 0 &&
         (node.kind == Part::name
              ? !scope.names.contains(node.text)
              : node.kind == Part::attribute && is_prefix(node.children[0], scope));
}

/// Such as `block.router`, the name of a layer within another. Empty for anything else.
std::string dotted_name(const Syntax& node) {
  if (node.kind != Part::attribute) {
    return node.kind == Part::name ? node.text : "";
  }
  const std::string outer = dotted_name(node.children[0]);
  return outer.empty() ? "" : outer + '.' + node.text;
}

std::optional<Object> built_in_value(const std::string& name, Graph& graph) {
  static const std::map<std::string, Object> values{
      {"None", {}},           {"True", true},
      {"true", true},         {"False", false},
      {"false", false},       {"pi", std::numbers::pi},
      {"e", std::numbers::e}, {"inf", double{INFINITY}},
      {"nan", double{NAN}},   {"float", {}},
      {"float32", {}},        {"bool", {}},
      {"long", {}},           {"int64", {}}};
  if (name == "training") {
    return graph.add({Code::training});
  }
  if (name == progress_name) {
    return graph.progress_tensor ? Object(graph.progress_tensor()) : Object(graph.progress);
  }
  return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
}

class Evaluator {
 public:
  Evaluator(const Value& written, Scope& scope)
      : written_(written), scope_(scope), own_(scope.names) {}

  Object value_of(const Syntax& node) {
    return located(node, [&] { return computed(node); });
  }

  /// Runs `step`, and shows a mistake that has no place at the node.
  template <class Step>
  Object located(const Syntax& node, const Step& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      std::vector<Diagnostic> diagnostics = error.diagnostics();
      for (Diagnostic& diagnostic : diagnostics) {
        if (!diagnostic.place.source) {
          diagnostic.place = place_within(written_, node.start, node.length);
          diagnostic.option = "forward";
        }
      }
      throw InputError(std::move(diagnostics));
    }
  }

 private:
  Object computed(const Syntax& node) {
    const std::vector<Syntax>& parts = node.children;
    switch (node.kind) {
      case Part::nothing:
        return {};
      case Part::number:
        return node.text.find_first_of(".eE") == std::string::npos
                   ? Object(Value::of_text(node.text).integer())
                   : Object(Value::of_text(node.text).number());
      case Part::text:
        return node.text;
      case Part::name:
        return named(node.text);
      case Part::ellipsis:
        return {{}, Object::Kind::ellipsis};
      case Part::tuple:
      case Part::slice:
        return {values_of(parts),
                node.kind == Part::tuple ? Object::Kind::tuple : Object::Kind::slice};
      case Part::attribute:
        if (parts[0].text == "self" && own_.contains(node.text)) {
          return own_.at(node.text);
        }
        if (const std::string dotted = dotted_name(node); scope_.names.contains(dotted)) {
          return scope_.names.at(dotted);
        }
        return is_prefix(parts[0], scope_) ? named(node.text)
                                           : attribute(value_of(parts[0]), node.text);
      case Part::call:
        return called(parts[0], std::span(parts).subspan(1));
      case Part::subscript: {
        const Object object = value_of(parts[0]);
        const Object index = value_of(parts[1]);
        // A list in square brackets is one index, and a tuple has one for each axis.
        const bool is_list = parts[1].kind == Part::tuple && parts[1].text == "[";
        return subscript(scope_.graph, object, is_list ? Object(std::vector{index}) : index);
      }
      case Part::operation:
        return operated(node);
      case Part::conditional:
        return chosen(parts);
      case Part::assignment: {
        Object value = value_of(parts.back());
        for (const Syntax& target : std::span(parts).first(parts.size() - 1)) {
          assign(target, value);
        }
        return value;
      }
      case Part::returned:
        return value_of(parts[0]);
      default:
        throw InputError("this belongs in the brackets of a call", "write it as in Python");
    }
  }

  std::vector<Object> values_of(std::span<const Syntax> nodes) {
    std::vector<Object> values;
    for (const Syntax& node : nodes) {
      if (node.kind == Part::starred) {
        std::ranges::move(value_of(node.children[0]).listed(), std::back_inserter(values));
      } else if (node.kind != Part::keyword) {
        values.push_back(value_of(node));
      }
      if (std::ssize(values) > Object::most_items) {
        return Object(std::move(values)).items;
      }
    }
    return values;
  }

  Object named(const std::string& name) const {
    if (const auto found = scope_.names.find(name); found != scope_.names.end()) {
      return found->second;
    }
    if (const Value* var = scope_.vars != nullptr ? scope_.vars->find(name) : nullptr) {
      return Object::of(*var);
    }
    if (std::optional<Object> value = built_in_value(name, scope_.graph)) {
      return *value;
    }
    std::vector<std::string> known;
    for (const auto& entry : scope_.names) {
      known.push_back(entry.first);
    }
    for (std::size_t i = 0; scope_.vars != nullptr && i < scope_.vars->items.size(); ++i) {
      known.push_back(scope_.vars->items[i].key);
    }
    std::string hint = known.empty() ? "give it a value under 'vars'" : suggest(name, known);
    if (scope_.layers.contains(name)) {
      hint = fmt::format("it is a layer, so call it: {}(x)", name);
    }
    throw InputError(fmt::format("'{}' is not set", name), hint);
  }

  Object attribute(const Object& object, const std::string& name) const {
    if (object.has_fields && (name == "values" || name == "indices")) {
      return object.items[name == "values" ? 0 : 1];
    }
    const std::map<std::string, std::string> functions{
        {"shape", "size"}, {"ndim", "dim"}, {"T", "_reversed"}, {"mT", "_last_two_swapped"}};
    if (functions.contains(name)) {
      return call_function(scope_.graph, functions.at(name), {object});
    }
    if (name == "dtype" || name == "device") {
      return {};
    }
    throw InputError(fmt::format("{} has no '{}'", object.description(), name),
                     has_function(name) ? fmt::format("call it: {}()", name)
                                        : suggest(name, {"shape", "ndim", "T", "mT"}));
  }

  Object called(const Syntax& callee, std::span<const Syntax> given) {
    if (callee.kind != Part::name && callee.kind != Part::attribute) {
      throw InputError("only a function or a layer can be called", "is a '*' missing?");
    }
    const bool is_method = callee.kind == Part::attribute && !is_prefix(callee.children[0], scope_);
    std::vector<Object> values = is_method ? values_of(callee.children) : std::vector<Object>();
    std::ranges::move(values_of(given), std::back_inserter(values));
    Entries<Object> keywords;
    for (const Syntax& node : given) {
      if (node.kind == Part::keyword) {
        keywords.emplace_back(node.text, value_of(node.children[0]));
      }
    }
    const bool may_be_layer = callee.kind == Part::name || callee.children[0].text == "self";
    if (const auto layer = scope_.layers.find(callee.text);
        may_be_layer && layer != scope_.layers.end()) {
      if (values.empty() || !keywords.empty()) {
        throw InputError(fmt::format("the layer '{}' takes tensors, and nothing else", callee.text),
                         "its options stand under 'layers'");
      }
      std::vector<Expression> inputs;
      std::ranges::transform(values, std::back_inserter(inputs),
                             [this](const Object& value) { return value.tensor(scope_.graph); });
      return layer->second(inputs);
    }
    if (!has_function(callee.text) && !on_plain_values(callee.text, values)) {
      throw unknown_function(callee.text);
    }
    if (is_method && callee.text == "where" && values.size() > 1) {
      std::swap(values[0], values[1]);
    }
    return call_function(scope_.graph, callee.text, std::move(values), keywords);
  }

  InputError unknown_function(const std::string& name) const {
    std::vector<std::string> known = function_names();
    for (const auto& layer : scope_.layers) {
      known.push_back(layer.first);
    }
    return InputError(fmt::format("there is no function or layer '{}'", name),
                      nearest_name(name, known).empty()
                          ? "'netkiln describe functions' lists the functions; a module's layers "
                            "are called by their names"
                          : suggest(name, known));
  }

  Object operated(const Syntax& node) {
    const std::string& function = node.text;
    if (function == "and" || function == "or") {
      Object first = value_of(node.children[0]);
      if (first.is_tensor()) {
        return call_function(scope_.graph, "logical_" + function,
                             {first, value_of(node.children[1])});
      }
      return first.flag() == (function == "or") ? first : value_of(node.children[1]);
    }
    std::vector<Object> values = values_of(node.children);
    if (function.starts_with("is")) {
      if (!values[1].is_none()) {
        throw InputError("'is' only compares with None", "write == or !=");
      }
      return values[0].is_none() == (function == "is");
    }
    if (function == "logical_xor" && !(values[0].is_tensor() && values[1].is_tensor())) {
      throw InputError("'^' joins two masks, and is no power", "write x ** 2");
    }
    return call_function(scope_.graph, function, std::move(values));
  }

  Object chosen(const std::vector<Syntax>& parts) {
    const Object condition = value_of(parts[1]);
    Graph& graph = scope_.graph;
    const auto is_plain = [&graph](int id) {
      const Op& op = graph[id];
      return (op.code == Code::parameter && product_of(op.shape) == 1) ||
             (op.shape.empty() &&
              (op.code == Code::training || op.code == Code::constant || !op.operands.empty()));
    };
    if (!condition.is_tensor() ||
        !std::ranges::all_of(graph.order({condition.expression.id()}), is_plain)) {
      return value_of(parts[condition.flag() ? 0 : 2]);
    }
    const Expression then = value_of(parts[0]).tensor(graph);
    return where(condition.expression, then, value_of(parts[2]).tensor(graph));
  }

  void assign(const Syntax& target, const Object& value) {
    if (target.kind == Part::name) {
      scope_.names[target.text] = value;
      return;
    }
    if (target.kind != Part::tuple) {
      throw InputError("only a name can be given a value",
                       "a tensor is never changed in place; make a new one, as with where(…)");
    }
    const std::vector<Syntax>& names = target.children;
    const std::vector<Object> items =
        (value.is_tensor() ? call_function(scope_.graph, "unbind", {value}) : value).listed();
    const auto star = std::ranges::find(names, Part::starred, &Syntax::kind) - names.begin();
    const Index spare = std::ssize(items) - std::ssize(names);
    if (star == std::ssize(names) ? spare != 0 : spare < -1) {
      throw InputError(fmt::format("{} names cannot take {} values", names.size(), items.size()),
                       "write a name for each");
    }
    for (Index i = 0; i < std::ssize(names); ++i) {
      if (i == star) {
        assign(names[i].children[0], std::vector(items.begin() + i, items.begin() + i + spare + 1));
      } else {
        assign(names[i], items[i < star ? i : i + spare]);
      }
    }
  }

  const Value& written_;
  Scope& scope_;
  /// The names before any assignment, which `self.` reads.
  std::map<std::string, Object> own_;
};

void gather_names(const Syntax& node, std::vector<std::string>& names) {
  if (node.kind == Part::name && std::ranges::count(names, node.text) == 0) {
    names.push_back(node.text);
  }
  for (const Syntax& child : node.children) {
    if (node.kind != Part::call || &child != node.children.data() || child.kind != Part::name) {
      gather_names(child, names);
    }
  }
}

}  // namespace

Formula::Formula(Value written, std::size_t before, std::size_t after)
    : written_(std::move(written)), statements_(parse_formula(written_, before, after)) {}

Object Formula::run(Scope& scope) const {
  Evaluator evaluator(written_, scope);
  Object result;
  for (const Syntax& statement : statements_) {
    result = evaluator.value_of(statement);
  }
  return result;
}

Expression Formula::tensor(Scope& scope) const {
  const Object result = run(scope);
  return Evaluator(written_, scope)
      .located(statements_.back().children[0], [&] { return Object(result.tensor(scope.graph)); })
      .expression;
}

std::vector<std::string> Formula::names() const {
  std::vector<std::string> all;
  for (const Syntax& statement : statements_) {
    gather_names(statement, all);
  }
  return all;
}

std::vector<std::string> Formula::returned_names() const {
  const Syntax& result = statements_.back().children[0];
  std::vector<std::string> all;
  for (const Syntax& part :
       result.kind == Part::tuple ? std::span(result.children) : std::span(&result, 1)) {
    if (part.kind != Part::name || std::ranges::count(all, part.text) > 0) {
      throw InputError("each result of this formula needs a name of its own",
                       "assign it first, and end with a line such as 'return input, noise'",
                       place_within(written_, part.start, part.length));
    }
    all.push_back(part.text);
  }
  return all;
}

std::optional<Place> Formula::unread_assignment(const std::string& name) const {
  std::optional<Place> unread;
  for (const Syntax& statement : statements_) {
    std::vector<std::string> read;
    gather_names(statement.kind == Part::assignment ? statement.children.back() : statement, read);
    if (std::ranges::count(read, name) > 0) {
      unread.reset();
    }
    if (statement.kind == Part::assignment) {
      std::vector<std::string> assigned;
      for (const Syntax& receiver :
           std::span(statement.children).first(statement.children.size() - 1)) {
        gather_names(receiver, assigned);
      }
      if (std::ranges::count(assigned, name) > 0) {
        unread = place_within(written_, statement.start, statement.length);
      }
    }
  }
  return unread;
}

bool is_expression(const Value& value) {
  return !value.expression.empty() ||
         (value.is_scalar() && value.text.starts_with("$(") && value.text.ends_with(')'));
}

Formula expression_in(const Value& value) {
  return Formula({.kind = Value::Kind::text,
                  .text = value.expression.empty() ? value.text : value.expression,
                  .place = value.place},
                 2, 1);
}

void compute_expressions(Value& tree, Scope& scope) {
  if (!is_expression(tree)) {
    for (Value& item : tree.items) {
      compute_expressions(item, scope);
    }
    return;
  }
  const Object object = expression_in(tree).run(scope);
  Value result;
  try {
    result = object.value();
  } catch (const InputError& error) {
    throw InputError(error.diagnostics()[0].message, error.diagnostics()[0].hint, tree.place);
  }
  for (Value& item : result.items) {
    item.place = tree.place;
  }
  tree.expression = tree.expression.empty() ? tree.text : tree.expression;
  tree.kind = result.kind;
  tree.text = std::move(result.text);
  tree.items = std::move(result.items);
}

}  // namespace netkiln::formula

netkiln::Expression netkiln::Expansion::formula(const Value& text,
                                                const Entries<Expression>& names) const {
  formula::Scope scope = formula::scope_with_vars(inputs()[0].second.graph(), &vars());
  // Of two with one name, the first counts.
  for (auto entry = names.rbegin(); entry != names.rend(); ++entry) {
    scope.names[entry->first] = entry->second;
  }
  return formula::Formula(text).tensor(scope);
}
