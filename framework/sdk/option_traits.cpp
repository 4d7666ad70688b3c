#include <cmath>
#include <netkiln/option_traits.hpp>

namespace netkiln {
namespace {

InputError out_of_range(const Value& value) {
  return InputError("'" + value.text + "' is too large for this option", "write a smaller number",
                    value.place);
}

}  // namespace

OptionType OptionTraits<bool>::type() { return {.form = OptionType::Form::boolean}; }
bool OptionTraits<bool>::read(const Value& value, const Registry& /*registry*/) {
  return value.boolean();
}
Value OptionTraits<bool>::write(const bool& field) { return Value::of_boolean(field); }

OptionType OptionTraits<int>::type() { return {.form = OptionType::Form::integer}; }
int OptionTraits<int>::read(const Value& value, const Registry& /*registry*/) {
  if (!std::in_range<int>(value.integer())) {
    throw out_of_range(value);
  }
  return static_cast<int>(value.integer());
}
Value OptionTraits<int>::write(const int& field) { return Value::of_integer(field); }

OptionType OptionTraits<Index>::type() { return {.form = OptionType::Form::integer}; }
Index OptionTraits<Index>::read(const Value& value, const Registry& /*registry*/) {
  return value.integer();
}
Value OptionTraits<Index>::write(const Index& field) { return Value::of_integer(field); }

OptionType OptionTraits<float>::type() { return {.form = OptionType::Form::number}; }
float OptionTraits<float>::read(const Value& value, const Registry& /*registry*/) {
  const auto number = static_cast<float>(value.number());
  if (!std::isfinite(number)) {
    throw out_of_range(value);
  }
  return number;
}
Value OptionTraits<float>::write(const float& field) { return Value::of_number(field); }

OptionType OptionTraits<double>::type() { return {.form = OptionType::Form::number}; }
double OptionTraits<double>::read(const Value& value, const Registry& /*registry*/) {
  return value.number();
}
Value OptionTraits<double>::write(const double& field) { return Value::of_number(field); }

OptionType OptionTraits<std::string>::type() { return {.form = OptionType::Form::text}; }
std::string OptionTraits<std::string>::read(const Value& value, const Registry& /*registry*/) {
  return value.text;
}
Value OptionTraits<std::string>::write(const std::string& field) {
  return field.empty() ? Value{} : Value::of_text(field);
}

OptionType OptionTraits<Path>::type() { return {.form = OptionType::Form::path}; }
Path OptionTraits<Path>::read(const Value& value, const Registry& /*registry*/) {
  return {value.text};
}
Value OptionTraits<Path>::write(const Path& field) {
  return field.empty() ? Value{} : Value{.kind = Value::Kind::path, .text = field.text};
}

OptionType OptionTraits<Pair>::type() {
  OptionType type = OptionTraits<std::vector<Index>>::type();
  type.length = 2;
  return type;
}
Pair OptionTraits<Pair>::read(const Value& value, const Registry& registry) {
  const auto counts = OptionTraits<std::vector<Index>>::read(value, registry);
  return {counts.at(0), counts.back()};
}
Value OptionTraits<Pair>::write(const Pair& field) {
  return field.height == field.width
             ? Value::of_integer(field.height)
             : OptionTraits<std::vector<Index>>::write({field.height, field.width});
}

OptionType OptionTraits<Shape>::type() { return OptionTraits<std::vector<Index>>::type(); }
Shape OptionTraits<Shape>::read(const Value& value, const Registry& registry) {
  return Shape(OptionTraits<std::vector<Index>>::read(value, registry));
}
Value OptionTraits<Shape>::write(const Shape& field) {
  return OptionTraits<std::vector<Index>>::write(field.dims);
}

OptionType OptionTraits<Duration>::type() { return {.form = OptionType::Form::duration}; }
Duration OptionTraits<Duration>::read(const Value& value, const Registry& /*registry*/) {
  return Duration::parse(value);
}
Value OptionTraits<Duration>::write(const Duration& field) { return Value::of_text(field.text()); }

OptionType OptionTraits<Value>::type() { return {}; }
Value OptionTraits<Value>::read(const Value& value, const Registry& /*registry*/) { return value; }
Value OptionTraits<Value>::write(const Value& field) { return field; }

}  // namespace netkiln
