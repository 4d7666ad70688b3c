#pragma once

#include <netkiln/option_traits.hpp>

#include "formula/language/object.hpp"

namespace netkiln {

using ModuleOptions = Entries<formula::Object>;

/// The layers of a module in configs/init.yaml with these options, as lines of an
/// experiment. A name or a list of inputs that is empty is left out.
std::string model_text(const std::string& module, const ModuleOptions& options = {});

/// A `modules` section with these of a file in configs/modules.
std::string modules_text(const std::vector<std::string>& names,
                         const std::string& stem = "transformer");

/// The option `source`, which names the input that a module's first layer reads, unless it is
/// empty.
ModuleOptions::value_type source_option(const std::string& input);

}  // namespace netkiln
