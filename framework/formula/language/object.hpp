#pragma once

#include <netkiln/value.hpp>

#include "formula/graph/graph.hpp"

namespace netkiln::formula {

/// What a name in a formula stands for. Reading it as another kind throws InputError.
struct Object {
  enum class Kind { none, boolean, integer, number, text, tensor, tuple, slice, ellipsis };

  static constexpr Index most_items = 1024;

  Object() = default;
  Object(bool flag) : kind(Kind::boolean), whole(flag ? 1 : 0) {}
  Object(Extent count) : kind(Kind::integer), whole(std::move(count)) {}
  Object(Index count) : Object(Extent(count)) {}
  Object(double value) : kind(Kind::number), real(value) {}
  Object(std::string words) : kind(Kind::text), text(std::move(words)) {}
  Object(const char* words) = delete;
  Object(const Expression& tensor) : kind(Kind::tensor), expression(tensor) {}
  /// Throws InputError past `most_items`, with those of the tuples in it.
  Object(std::vector<Object> parts, Kind tuple_or_slice = Kind::tuple);

  /// A scalar or a list of an experiment.
  static Object of(const Value& value);
  Value value() const;

  bool is_none() const { return kind == Kind::none; }
  bool is_tensor() const { return kind == Kind::tensor; }
  bool is_tuple() const { return kind == Kind::tuple; }
  bool is_whole() const { return kind == Kind::integer || kind == Kind::boolean; }
  /// A number that is known before training.
  bool is_number() const { return kind == Kind::number || (is_whole() && whole.is_fixed()); }

  bool flag() const;
  double number() const;
  Extent extent() const;
  /// One that is known before training.
  Index integer() const { return extent().fixed(); }
  int axis() const;
  /// Numbers, and tuples of them, are tensors too.
  Expression tensor(Graph& graph) const;
  /// A tuple's items, or else itself alone.
  std::vector<Object> listed() const;
  /// "a tensor of N×3", "the number 2" and so on.
  std::string description() const;

  Kind kind = Kind::none;
  Extent whole;
  double real = 0;
  std::string text;
  Expression expression;
  std::vector<Object> items;
  /// It is a pair, whose items are also called `values` and `indices`.
  bool has_fields = false;

 private:
  InputError is_not(const std::string& wanted) const;

  Index weight_ = 1;
};

/// A function's value for plain numbers, texts and tuples, as Python has it. Empty if it needs
/// tensors, or has no rule of its own for these.
std::optional<Object> on_plain_values(const std::string& function, const std::vector<Object>& x);

/// `object[index]`.
Object subscript(Graph& graph, const Object& object, const Object& index);

}  // namespace netkiln::formula
