#pragma once

#include "formula/language/object.hpp"
#include "formula/language/syntax.hpp"

namespace netkiln::formula {

/// What the names in a formula mean.
struct Scope {
  Graph& graph;
  std::map<std::string, Object> names = {};
  /// The layers that it may call.
  std::map<std::string, std::function<Expression(const std::vector<Expression>&)>> layers = {};
  /// A map of the values that stand behind the names, or null.
  const Value* vars = nullptr;
};

/// The body of a PyTorch `forward`. It is arithmetic on tensors and nothing else, and every formula
/// ends, since it has no loop. Its mistakes are InputErrors at their own line and column.
class Formula {
 public:
  explicit Formula(Value written, std::size_t before = 0, std::size_t after = 0);

  /// Leaves what it assigns in the scope.
  Object run(Scope& scope) const;
  Expression tensor(Scope& scope) const;
  /// All the names that it reads, functions aside.
  std::vector<std::string> names() const;
  /// Those of `return a, b`. Throws InputError if it returns anything but names.
  std::vector<std::string> returned_names() const;
  /// Where `name` is last assigned, if nothing reads it afterwards.
  std::optional<Place> unread_assignment(const std::string& name) const;

 private:
  Value written_;
  std::vector<Syntax> statements_;
};

/// Whether a value is wholly `$(…)`, or was computed from such.
bool is_expression(const Value& value);
/// What such a value has between its brackets.
Formula expression_in(const Value& value);
/// Replaces each such value in a tree by its result, which keeps it in Value::expression.
void compute_expressions(Value& tree, Scope& scope);

}  // namespace netkiln::formula
