#pragma once

#include <netkiln/option_traits.hpp>

#include "formula/language/object.hpp"

namespace netkiln::formula {

/// A call's values, in the order of the function's parameters.
struct Arguments {
  Graph& graph;
  std::vector<Object> values;

  const Object& operator[](std::size_t number) const { return values[number]; }
  Expression tensor(std::size_t number = 0) const { return values[number].tensor(graph); }
  Extents extents(std::size_t number) const;
};

/// A function of formulas. One whose name starts with `_` only serves others.
struct Definition {
  /// As in Python, such as "sum(x, dim=None, keepdim=False)". Names that mean the same stand before
  /// it, with `|` between them.
  std::string signature;
  /// It is a formula, or else `native`.
  const char* body = nullptr;
  std::function<Object(const Arguments&)> native = {};
};

/// The primitives, and what works on shapes.
std::vector<Definition> native_functions();
/// All others, which are written in those.
std::vector<Definition> composite_functions();

bool has_function(const std::string& name);
std::vector<std::string> function_names();
/// One signature for each function, in alphabetical order.
std::vector<std::string> function_signatures();
/// Throws InputError.
Object call_function(Graph& graph, const std::string& name, std::vector<Object> values,
                     const Entries<Object>& keywords = {});

/// `attend` or `rope` in primitive operations.
Expression plain_attention(const Fusion& fusion, const std::vector<Expression>& operands);

}  // namespace netkiln::formula
