#pragma once

#include <string>

#include "sweep/study.hpp"

namespace netkiln {

// The parts of a report that need no script, as HTML. One with nothing to show is empty.

std::string results_section(const Study& study);
std::string confusion_section(const Study& study);
std::string configuration_section(const Study& study);
std::string provenance_section(const Study& study);

}  // namespace netkiln
