#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/portable.hpp>

#include "formula/language/object.hpp"

namespace netkiln::formula {
namespace {

using Plain = std::optional<Object>;

Object whole_number(double number) { return Object(number).extent(); }

Plain of_one_number(const std::string& function, const Object& x) {
  const double number = x.number();
  static const std::map<std::string, double (*)(double)> reals{
      {"float", [](double value) { return value; }},
      {"sqrt", [](double value) { return std::sqrt(value); }},
      {"exp", portable::exp},
      {"expm1", portable::expm1},
      {"log", portable::log},
      {"log1p", portable::log1p},
      {"tanh", portable::tanh},
      {"sin", portable::sin},
      {"cos", portable::cos}};
  static const std::map<std::string, double (*)(double)> roundings{
      {"int", [](double value) { return std::trunc(value); }},
      {"floor", [](double value) { return std::floor(value); }},
      {"ceil", [](double value) { return std::ceil(value); }},
      {"round", [](double value) { return std::nearbyint(value); }}};
  if (reals.contains(function)) {
    return reals.at(function)(number);
  }
  if (roundings.contains(function)) {
    return x.is_whole() ? x.whole : whole_number(roundings.at(function)(number));
  }
  if (function == "neg" || (function == "abs" && number < 0)) {
    return x.is_whole() ? Object(x.whole * -1) : Object(-number);
  }
  if (function == "log2" && number > 0) {
    // A power of two has a whole logarithm, which the quotient would miss.
    int exponent = 0;
    const double fraction = 2 * std::frexp(number, &exponent);
    return exponent - 1 + portable::log(fraction) / std::numbers::ln2;
  }
  return function == "abs" ? Plain(x) : std::nullopt;
}

Plain of_one(const std::string& function, const Object& x) {
  if (function == "logical_not" || function == "bool") {
    return x.is_whole() && !x.is_number() ? std::nullopt : Plain(x.flag() == (function == "bool"));
  }
  if (function == "str" && !x.is_tuple()) {
    return x.value().text;
  }
  if (function == "float" && x.kind == Object::Kind::text) {
    const double sign = x.text.starts_with('-') ? -1 : 1;
    return x.text.ends_with("inf")
               ? sign * INFINITY
               : (x.text == "nan" ? double{NAN} : Value::of_text(x.text).number());
  }
  if (x.is_tuple() && (function == "len" || function == "tuple" || function == "list")) {
    return function == "len" ? Object(Index{std::ssize(x.items)}) : x;
  }
  if (x.is_whole() && (function == "neg" || function == "int")) {
    return x.whole * (function == "neg" ? -1 : 1);
  }
  return x.is_number() ? of_one_number(function, x) : std::nullopt;
}

Object power_of(const Object& base, const Object& exponent) {
  constexpr Index most_factors = 64;
  const double times = exponent.number();
  if (base.is_whole() && exponent.is_whole() && times >= 0 && times <= most_factors) {
    Extent power = 1;
    for (Index i = 0; i < exponent.integer(); ++i) {
      power = power * base.whole;
    }
    return power;
  }
  const double size = std::abs(times) == 0.5 ? (times > 0 ? std::sqrt(std::abs(base.number()))
                                                          : 1 / std::sqrt(std::abs(base.number())))
                                             : portable::pow(std::abs(base.number()), times);
  if (base.number() >= 0) {
    return size;
  }
  return times != std::floor(times) ? double{NAN} : (std::fmod(times, 2) == 0 ? size : -size);
}

Plain of_two_wholes(const std::string& function, const Extent& a, const Extent& b) {
  if (function == "add" || function == "sub" || function == "mul") {
    return function == "mul" ? a * b : (function == "add" ? a + b : a - b);
  }
  if (function != "floor_divide" && function != "remainder") {
    return std::nullopt;
  }
  std::optional<Extent> quotient = a.over(b);
  if (!quotient) {
    const bool is_negative = (a.fixed() < 0) != (b.fixed() < 0);
    quotient = a.fixed() / b.fixed() - (is_negative ? 1 : 0);
  }
  return function == "remainder" ? a - *quotient * b : *quotient;
}

Plain of_two_numbers(const std::string& function, const Object& first, const Object& second) {
  const double a = first.number();
  const double b = second.number();
  const std::map<std::string_view, Object> results{{"add", a + b},
                                                   {"sub", a - b},
                                                   {"mul", a * b},
                                                   {"div", a / b},
                                                   {"floor_divide", std::floor(a / b)},
                                                   {"remainder", a - std::floor(a / b) * b},
                                                   {"lt", a < b},
                                                   {"le", a <= b},
                                                   {"gt", a > b},
                                                   {"ge", a >= b},
                                                   {"eq", a == b},
                                                   {"ne", a != b},
                                                   {"logical_and", a != 0 && b != 0},
                                                   {"logical_or", a != 0 || b != 0}};
  if (function == "pow") {
    return power_of(first, second);
  }
  return results.contains(function) ? Plain(results.at(function)) : std::nullopt;
}

Plain of_two(const std::string& function, const Object& a, const Object& b) {
  const bool divides = function == "div" || function == "floor_divide" || function == "remainder";
  if (divides && b.is_number() && b.number() == 0) {
    throw InputError("this divides by zero", "change the divisor");
  }
  if (Plain whole =
          a.is_whole() && b.is_whole() ? of_two_wholes(function, a.whole, b.whole) : Plain()) {
    return whole;
  }
  if (a.is_number() && b.is_number()) {
    return of_two_numbers(function, a, b);
  }
  const bool has_text = a.kind == Object::Kind::text || b.kind == Object::Kind::text;
  if (has_text && (function == "eq" || function == "ne")) {
    return (a.kind == b.kind && a.text == b.text) == (function == "eq");
  }
  if (function == "add" && has_text && a.kind == b.kind && a.text.size() + b.text.size() < 10'000) {
    return a.text + b.text;
  }
  std::vector<Object> items;
  if (function == "add" && a.is_tuple() && b.is_tuple()) {
    items = a.items;
    items.insert(items.end(), b.items.begin(), b.items.end());
    return items;
  }
  if (function == "mul" && a.is_tuple() && b.is_whole()) {
    for (Index i = 0; i < std::min(b.integer(), Object::most_items + 1); ++i) {
      items.insert(items.end(), a.items.begin(), a.items.end());
      items = Object(std::move(items)).items;
    }
    return items;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Object> on_plain_values(const std::string& function, const std::vector<Object>& x) {
  if (x.empty() || std::ranges::any_of(x, &Object::is_tensor)) {
    return std::nullopt;
  }
  const std::vector<Object> all = x.size() == 1 ? x[0].listed() : x;
  if ((function == "min" || function == "max") && !all.empty()) {
    return function == "min" ? std::ranges::min(all, {}, &Object::number)
                             : std::ranges::max(all, {}, &Object::number);
  }
  if (x.size() > 2) {
    return std::nullopt;
  }
  return x.size() == 1 ? of_one(function, x[0]) : of_two(function, x[0], x[1]);
}

}  // namespace netkiln::formula
