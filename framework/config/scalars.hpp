#pragma once

#include <netkiln/option.hpp>
#include <string>

namespace netkiln {

/// What a value of this type may be, such as "a whole number at least 1, or 'all'".
std::string accepted_text(const OptionType& type, const Option& option);

/// Whether the key may be written with no value. A blank number is more likely a slip.
bool accepts_null(const Option& option);

/// "`subject` must be ..., but found ...".
InputError mismatch_error(const Value& value, const OptionType& type, const Option& option,
                          const std::string& subject);

/// The scalar with its declared kind and canonical text. Throws InputError.
Value check_scalar(const Value& value, const OptionType& type, const Option& option,
                   const std::string& subject);

}  // namespace netkiln
