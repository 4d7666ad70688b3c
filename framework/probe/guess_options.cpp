#include <algorithm>
#include <cmath>

#include "probe/probe.hpp"

namespace netkiln {
namespace {

/// 3 is the smallest size that is odd and has a middle. Otherwise, a value well within the bounds.
double guess_number(const Option& option) {
  constexpr double usual = 3;
  const bool too_low = option.lowest && usual <= option.lowest->value;
  const bool too_high = option.highest && usual >= option.highest->value;
  if (!too_low && !too_high) {
    return usual;
  }
  if (option.lowest && option.highest) {
    return (option.lowest->value + option.highest->value) / 2;
  }
  return too_low ? option.lowest->value + 1 : option.highest->value - 1;
}

Value guess_value(const Option& option, const OptionType& type) {
  using Form = OptionType::Form;
  if (!option.choices.empty()) {
    return Value::of_text(option.choices.front());
  }
  switch (type.form) {
    case Form::boolean:
      return Value::of_boolean(true);
    case Form::integer:
      return Value::of_integer(std::llround(guess_number(option)));
    case Form::number:
      return Value::of_number(guess_number(option));
    case Form::list:
      return Value::list(
          std::vector(std::max(type.length, 1), guess_value(option, type.element.front())));
    default:
      throw InputError("its option '" + option.name + "' is required, and no value can be guessed",
                       "give the option a default");
  }
}

}  // namespace

Value guess_options(const Registration& registration) {
  Value options = Value::map();
  options.set("type", Value::of_text(registration.name));
  for (const Option& option : registration.description.options) {
    if (option.is_required) {
      options.set(option.name, guess_value(option, option.type));
    }
  }
  return options;
}

}  // namespace netkiln
