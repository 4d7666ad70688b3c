#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <netkiln/value.hpp>

namespace netkiln {
namespace {

template <class Number>
Value shortest_text(Number number) {
  std::array<char, 32> digits{};
  const auto end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general);
  return {.kind = Value::Kind::number, .text = std::string(digits.begin(), end.ptr)};
}

/// Without a plus sign or the underscores that group digits.
std::string bare_digits(const std::string& text) {
  const auto is_digit = [&text](std::size_t at) {
    return at < text.size() && std::isdigit(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string digits;
  for (std::size_t i = text.starts_with('+') ? 1 : 0; i < text.size(); ++i) {
    if (text[i] != '_' || !is_digit(i - 1) || !is_digit(i + 1)) {
      digits += text[i];
    }
  }
  return digits;
}

template <class Number>
bool parse_whole_text(const std::string& text, Number& number) {
  const std::string digits = bare_digits(text);
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number);
  return result.ec == std::errc() && result.ptr == end;
}

[[noreturn]] void reject_value(const Value& value, const std::string& expected,
                               const std::string& hint) {
  std::string found = '\'' + value.text.substr(0, 60) + '\'';
  if (!value.is_scalar()) {
    found = value.is_null() ? "nothing" : (value.is_list() ? "a list" : "a map");
  }
  throw InputError("expected " + expected + ", but found " + found, hint, value.place);
}

}  // namespace

Value Value::of_text(std::string text) { return {.kind = Kind::text, .text = std::move(text)}; }
Value Value::of_boolean(bool flag) {
  return {.kind = Kind::boolean, .text = flag ? "true" : "false"};
}
Value Value::of_integer(Index count) {
  return {.kind = Kind::integer, .text = std::to_string(count)};
}
Value Value::of_number(double number) { return shortest_text(number); }
Value Value::of_number(float number) { return shortest_text(number); }
Value Value::list(std::vector<Value> items) {
  return {.kind = Kind::list, .items = std::move(items)};
}
Value Value::map() { return {.kind = Kind::map}; }

bool Value::boolean() const {
  std::string word = text;
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  if (word == "true" || word == "yes" || word == "on") {
    return true;
  }
  if (word == "false" || word == "no" || word == "off") {
    return false;
  }
  reject_value(*this, "true or false", "write true or false");
}

Index Value::integer() const {
  constexpr double largest_exact = 0x1p53;
  if (Index count = 0; parse_whole_text(text, count)) {
    return count;
  }
  double number = 0;
  if (!parse_whole_text(text, number) || number != std::floor(number)) {
    reject_value(*this, "a whole number", "write digits only, such as 10 or 10_000");
  }
  if (std::abs(number) > largest_exact) {
    reject_value(*this, "a whole number that fits 64 bits", "write a smaller one");
  }
  return static_cast<Index>(number);
}

double Value::number() const {
  double number = 0;
  if (!parse_whole_text(text, number) || !std::isfinite(number)) {
    reject_value(*this, "a number", "write it with a decimal point, such as 0.5 or 1e-4");
  }
  return number;
}

const Value* Value::find(std::string_view name) const {
  const auto entry = std::ranges::find(items, name, &Value::key);
  return is_map() && entry != items.end() ? &*entry : nullptr;
}

Value* Value::find(std::string_view name) {
  const auto entry = std::ranges::find(items, name, &Value::key);
  return is_map() && entry != items.end() ? &*entry : nullptr;
}

Value& Value::set(std::string_view name, Value value) {
  value.key = std::string(name);
  if (Value* entry = find(name)) {
    *entry = std::move(value);
  } else {
    items.push_back(std::move(value));
  }
  return *this;
}

void Value::erase(std::string_view name) {
  std::erase_if(items, [name](const Value& entry) { return entry.key == name; });
}

}  // namespace netkiln
