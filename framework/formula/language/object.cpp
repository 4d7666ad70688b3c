#include "formula/language/object.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace netkiln::formula {
namespace {

/// What YAML would make of a word without quotes.
Object plain_object(const Value& value) {
  const std::size_t first = value.text.find_first_not_of("+-.");
  const bool has_digit =
      first != std::string::npos && value.text[first] >= '0' && value.text[first] <= '9';
  try {
    if (!has_digit) {
      return value.boolean();
    }
    return value.text.find_first_of(".eE") == std::string::npos ? Object(value.integer())
                                                                : Object(value.number());
  } catch (const InputError&) {
    return value.text;
  }
}

}  // namespace

Object::Object(std::vector<Object> parts, Kind tuple_or_slice)
    : kind(tuple_or_slice), items(std::move(parts)) {
  for (const Object& item : items) {
    weight_ += item.weight_;
  }
  if (weight_ > most_items + 1) {
    throw InputError("a list in a formula is past the limit of 1,024 items",
                     "use a tensor, and its axes");
  }
}

Object Object::of(const Value& value) {
  if (value.is_map()) {
    throw InputError("a formula cannot use a map", "give each of its values a name of its own",
                     value.place);
  }
  if (value.is_list()) {
    std::vector<Object> items;
    std::ranges::transform(value.items, std::back_inserter(items), of);
    return items;
  }
  if (value.is_null()) {
    return {};
  }
  return value.kind == Value::Kind::text || value.kind == Value::Kind::path ? Object(value.text)
                                                                            : plain_object(value);
}

Value Object::value() const {
  switch (kind) {
    case Kind::none:
      return {};
    case Kind::boolean:
      return Value::of_boolean(flag());
    case Kind::integer:
      return Value::of_integer(integer());
    case Kind::text:
      return Value::of_text(text);
    case Kind::tuple: {
      Value list = Value::list();
      std::ranges::transform(items, std::back_inserter(list.items), &Object::value);
      return list;
    }
    default:
      return Value::of_number(number());
  }
}

InputError Object::is_not(const std::string& wanted) const {
  return InputError(fmt::format("this needs {}, but has {}", wanted, description()),
                    is_tensor() ? "a tensor's values are not known before training; choose by them "
                                  "with where(…)"
                                : "write it as in PyTorch");
}

bool Object::flag() const {
  if (kind == Kind::text || is_tuple() || is_none()) {
    return !text.empty() || !items.empty();
  }
  if (!is_number()) {
    throw is_not("True or False");
  }
  return number() != 0;
}

double Object::number() const {
  if (kind != Kind::number && !is_whole()) {
    throw is_not("a number");
  }
  return kind == Kind::number ? real : static_cast<double>(whole.fixed());
}

Extent Object::extent() const {
  if (kind == Kind::number && std::abs(real) < 0x1p53 && real == std::floor(real)) {
    return static_cast<Index>(real);
  }
  if (!is_whole()) {
    throw is_not("a whole number");
  }
  return whole;
}

int Object::axis() const {
  constexpr Index past_all_axes = 1000;
  return static_cast<int>(std::clamp(integer(), -past_all_axes, past_all_axes));
}

Expression Object::tensor(Graph& graph) const {
  if (is_tensor()) {
    return expression;
  }
  if (kind == Kind::number || is_whole()) {
    return is_whole() ? graph.size(whole) : graph.constant(real);
  }
  if (!is_tuple() || items.empty() || items[0].is_tensor()) {
    throw has_fields ? InputError("this needs a tensor, but has both values and indices",
                                  "add .values, or use amax or amin")
                     : is_not("a tensor");
  }
  std::vector<Expression> rows;
  for (const Object& item : items) {
    const Expression row = item.tensor(graph);
    Extents shape = row.shape();
    shape.insert(shape.begin(), 1);
    rows.push_back(row.reshape(shape));
  }
  return Expression::concat(rows, 0);
}

std::vector<Object> Object::listed() const { return is_tuple() ? items : std::vector{*this}; }

std::string Object::description() const {
  switch (kind) {
    case Kind::none:
      return "None";
    case Kind::boolean:
      return flag() ? "True" : "False";
    case Kind::integer:
      return "the number " + whole.text();
    case Kind::number:
      return fmt::format("the number {}", real);
    case Kind::text:
      return "the text '" + text.substr(0, 60) + "'";
    case Kind::tensor:
      return "a tensor of " + text_of(expression.shape());
    case Kind::tuple:
      return fmt::format("a list of {}", items.size());
    default:
      return "a slice";
  }
}

}  // namespace netkiln::formula
