#pragma once

#include <string>

#include "sweep/study.hpp"

namespace netkiln {

/// What page/charts.js draws, as JSON that is safe inside a <script> element.
std::string page_data(const Study& study);

}  // namespace netkiln
