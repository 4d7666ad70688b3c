#pragma once

#include <string>

#include "report/chart.hpp"
#include "sweep/study.hpp"

namespace netkiln {

/// What page/charts.js draws, as JSON that is safe inside a <script> element.
std::string page_data(const Study& study);

/// At most `most` points (4 or more): the ends, and the lowest and highest of each stretch between,
/// so that spikes stay.
std::vector<CurvePoint> thinned(const std::vector<CurvePoint>& points, std::size_t most);

}  // namespace netkiln
