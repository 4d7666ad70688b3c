#pragma once

#include <netkiln/error.hpp>
#include <netkiln/shape.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// A node of an experiment, with the place where it was written.
struct Value {
  /// `plain` is an unquoted scalar. Checking gives it the kind that its option declares.
  enum class Kind { null, plain, text, boolean, integer, number, path, list, map };

  Kind kind = Kind::null;
  std::string text = {};
  /// A list's items, or a map's entries in their written order.
  std::vector<Value> items = {};
  Place place = {};
  /// Set on a map's entries.
  std::string key = {};
  Place key_place = {};
  /// The `$(…)` that it was computed from, if any.
  std::string expression = {};

  static Value of_text(std::string text);
  static Value of_boolean(bool flag);
  static Value of_integer(Index count);
  static Value of_number(double number);
  static Value of_number(float number);
  static Value list(std::vector<Value> items = {});
  static Value map();

  bool is_null() const { return kind == Kind::null; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  bool is_scalar() const { return !is_null() && !is_list() && !is_map(); }

  /// These read a scalar as people type it (`True`, `10_000`, `010`, `1e-4`) or throw InputError.
  bool boolean() const;
  Index integer() const;
  double number() const;

  /// A map's entry, or null.
  const Value* find(std::string_view name) const;
  Value* find(std::string_view name);
  /// Adds or replaces a map's entry, and returns the map.
  Value& set(std::string_view name, Value value);
  void erase(std::string_view name);
};

}  // namespace netkiln
