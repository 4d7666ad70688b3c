#include "config/scalars.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/tree.hpp"
#include "config/yaml_text.hpp"

namespace netkiln {
namespace {

using ScalarForm = OptionType::Form;

std::string bounds_text(const Option& option) {
  std::vector<std::string> parts;
  if (const auto& low = option.lowest) {
    parts.push_back(fmt::format(" {} {}", low->inclusive ? "≥" : ">", low->value));
  }
  if (const auto& high = option.highest) {
    parts.push_back(fmt::format(" {} {}", high->inclusive ? "≤" : "<", high->value));
  }
  return joined(parts, " and");
}

/// "a layer" or "layers".
std::string counted(const std::string& noun, bool many) {
  return many ? plural_of(noun) : (noun.find_first_of("aeiou") == 0 ? "an " : "a ") + noun;
}

std::string form_text(const OptionType& type, const Option& option, bool many) {
  const auto item = [&](bool several) { return form_text(type.element.front(), option, several); };
  switch (type.form) {
    case ScalarForm::boolean:
      return "true or false";
    case ScalarForm::integer:
      return counted("whole number", many) + bounds_text(option);
    case ScalarForm::number:
      return counted("number", many) + bounds_text(option);
    case ScalarForm::text:
      if (option.choices.empty()) {
        return many ? "texts" : "text";
      }
      return (many ? "any of " : "one of ") + joined(option.choices);
    case ScalarForm::path:
      return counted("path", many);
    case ScalarForm::duration:
      return option.allows_clock_time ? "N steps, epochs, seconds or minutes" : "N steps or epochs";
    case ScalarForm::list:
      return type.length == 0 ? counted("list", many) + " of " + item(true)
                              : fmt::format("{}, or a list of {}", item(many), type.length);
    case ScalarForm::map:
      return counted("map", many) + " of names to " + item(true);
    case ScalarForm::section:
      return counted("map", many) + " of keys";
    case ScalarForm::component:
      return counted(kind_name(type.component), many);
    case ScalarForm::any:
      break;
  }
  return counted("value", many);
}

bool within_bounds(double number, const Option& option) {
  const auto& low = option.lowest;
  const auto& high = option.highest;
  return (!low || number > low->value || (low->inclusive && number == low->value)) &&
         (!high || number < high->value || (high->inclusive && number == high->value));
}

/// No time at all makes sense only where the declaration says so, as for a warm-up.
bool accepts_duration(const Duration& duration, const Option& option) {
  const bool may_be_zero = option.lowest || option.default_value.text.starts_with("0 ");
  return (duration.unit != Duration::Unit::seconds || option.allows_clock_time) &&
         (duration.count > 0 || may_be_zero) && within_bounds(duration.count, option);
}

/// Null if the option does not accept it. Throws InputError if it cannot be read at all.
Value convert_scalar(const Value& value, ScalarForm form, const Option& option) {
  switch (form) {
    case ScalarForm::boolean:
      return Value::of_boolean(value.boolean());
    case ScalarForm::integer:
      return within_bounds(static_cast<double>(value.integer()), option)
                 ? Value::of_integer(value.integer())
                 : Value{};
    case ScalarForm::number:
      return within_bounds(value.number(), option) ? Value::of_number(value.number()) : Value{};
    case ScalarForm::duration: {
      const Duration duration = Duration::parse(value);
      return accepts_duration(duration, option) ? Value::of_text(duration.text()) : Value{};
    }
    case ScalarForm::path:
      return value.text.empty() ? Value{} : absolute_path(value);
    default:
      return option.choices.empty() || std::ranges::count(option.choices, value.text) > 0
                 ? Value::of_text(value.text)
                 : Value{};
  }
}

std::string mismatch_hint(const Value& value, const OptionType& type, const Option& option) {
  for (const auto* names : {&option.words, &option.choices}) {
    if (!nearest_name(value.text, *names).empty()) {
      return suggest(value.text, *names);
    }
  }
  if (value.is_null()) {
    return option.is_required ? "give it a value" : "give it a value, or leave the key out";
  }
  if (value.is_scalar() && type.form == ScalarForm::duration) {
    return "write a count above 0 and its unit, like '100 steps' or '1 epoch'";
  }
  if (value.text.find(',') != std::string::npos &&
      (type.form == ScalarForm::integer || type.form == ScalarForm::number)) {
    return "write one number without commas, like 0.5 or 10_000";
  }
  if (value.text.size() > 18 && type.form == ScalarForm::integer) {
    return "a whole number has at most 18 digits";
  }
  return option.help;
}

}  // namespace

std::string accepted_text(const OptionType& type, const Option& option) {
  std::string text = form_text(type, option, false);
  for (const std::string& word : option.words) {
    text += ", or " + word;
  }
  return text;
}

bool accepts_null(const Option& option) {
  const ScalarForm form = option.type.form;
  return !option.is_required &&
         (option.type.nullable || option.default_value.is_null() || form == ScalarForm::section ||
          form == ScalarForm::list || form == ScalarForm::map || form == ScalarForm::component);
}

InputError mismatch_error(const Value& value, const OptionType& type, const Option& option,
                          const std::string& subject) {
  return InputError(fmt::format("{} must be {}, but found {}", subject, accepted_text(type, option),
                                found_text(value)),
                    mismatch_hint(value, type, option), value.place);
}

Value check_scalar(const Value& value, const OptionType& type, const Option& option,
                   const std::string& subject) {
  Value checked;
  try {
    if (value.is_scalar() && value.text.find('\0') == std::string::npos) {
      checked = convert_scalar(value, type.form, option);
    }
  } catch (const InputError&) {
    checked = {};  // The message below also names the option.
  }
  if (checked.is_null()) {
    throw mismatch_error(value, type, option, subject);
  }
  if (!is_utf8(checked.text)) {  // From a file's or folder's name. A run could not record it.
    throw InputError(subject + " is not UTF-8", "rename the file or its folder", value.place);
  }
  return checked;
}

}  // namespace netkiln
