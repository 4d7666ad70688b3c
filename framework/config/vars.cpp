#include "config/vars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "config/limits.hpp"
#include "config/problems.hpp"
#include "config/tree.hpp"
#include "formula/language/formula.hpp"

namespace netkiln {
namespace {

/// Computes each variable after those that it uses, in whatever order they are written.
class VarComputer {
 public:
  VarComputer(Value& vars, formula::Scope& scope) : vars_(vars), scope_(scope) {}

  void compute(Value& var) {
    if (done_.contains(var.key)) {
      return;
    }
    const bool is_circle = std::ranges::count(chain_, var.key) > 0;
    chain_.push_back(var.key);
    if (is_circle || std::ssize(chain_) > limits::depth) {
      throw InputError(is_circle ? "'vars' go in a circle: " + joined(chain_, " -> ")
                                 : "these 'vars' depend on each other past the limit of 64",
                       "give one of them a value of its own", var.place);
    }
    compute_used_by(var);
    formula::compute_expressions(var, scope_);
    formula::Object::of(var);
    done_.insert(var.key);
    chain_.pop_back();
  }

 private:
  void compute_used_by(const Value& value) {
    if (!formula::is_expression(value)) {
      std::ranges::for_each(value.items, [this](const Value& item) { compute_used_by(item); });
      return;
    }
    for (const std::string& name : formula::expression_in(value).names()) {
      if (Value* used = vars_.find(name)) {
        compute(*used);
      }
    }
  }

  Value& vars_;
  formula::Scope& scope_;
  std::vector<std::string> chain_;
  std::set<std::string> done_;
};

/// Whether an expression or a formula has a name as a word of its own.
bool mentions(const Value& tree, const std::string& name) {
  const std::string& text = tree.expression.empty() ? tree.text : tree.expression;
  const auto is_in_word = [&text](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = text.find(name);
       at != std::string::npos && (formula::is_expression(tree) || tree.key == "forward");
       at = text.find(name, at + 1)) {
    if (!is_in_word(at - 1) && !is_in_word(at + name.size())) {
      return true;
    }
  }
  return std::ranges::any_of(tree.items, [&](const Value& item) { return mentions(item, name); });
}

}  // namespace

void refuse_new_unused_vars(const Value& before, const Value& after) {
  const Value* vars = after.find("vars");
  if (vars == nullptr || before.is_null()) {
    return;
  }
  std::vector<std::string> known;
  if (const Value* written = before.find("vars")) {
    std::ranges::transform(written->items, std::back_inserter(known), &Value::key);
  }
  for (const Value& var : vars->items) {
    if (vars->is_map() && std::ranges::count(known, var.key) == 0 && !mentions(after, var.key)) {
      throw InputError(
          fmt::format("the experiment has no variable '{}', so this changes nothing", var.key),
          known.empty() ? "write it under 'vars', and use it with $(…)" : suggest(var.key, known),
          var.key_place);
    }
  }
}

void require_formula_name(const Value& entry) {
  const auto fits = [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0 || c == '_'; };
  if (entry.key.empty() || !std::ranges::all_of(entry.key, fits) ||
      std::isdigit(static_cast<unsigned char>(entry.key[0])) != 0) {
    throw InputError(found_text(Value::of_text(entry.key)) + " cannot be a name in a formula",
                     "use letters, digits and '_', and start with a letter", entry.key_place);
  }
}

Value with_vars_applied(Value tree) {
  formula::Graph graph;
  Value* vars = tree.find("vars");
  formula::Scope scope{.graph = graph, .vars = vars};
  if (vars != nullptr && vars->is_map()) {
    VarComputer computer(*vars, scope);
    for (Value& var : vars->items) {
      require_formula_name(var);
      computer.compute(var);
    }
  }
  Problems problems;
  for (Value& section : tree.items) {
    if (section.key != "vars" && section.key != "modules" && section.key != "sweep") {
      problems.attempt([&] { formula::compute_expressions(section, scope); });
    }
  }
  problems.throw_any();
  return tree;
}

Value as_written(Value tree) {
  if (!tree.expression.empty()) {
    return {.kind = Value::Kind::text, .text = tree.expression, .key = tree.key};
  }
  for (Value& item : tree.items) {
    item = as_written(std::move(item));
  }
  return tree;
}

}  // namespace netkiln
