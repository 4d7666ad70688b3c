#pragma once

#include "diagnosis/rate_finder.hpp"
#include "report/chart.hpp"

namespace netkiln {

/// The smoothed loss against the learning rate, with a dot at the suggestion.
Chart chart_of_rates(const RateCurve& curve);
/// Lines that say how to read it, and end with the suggestion.
std::string rates_text(const RateCurve& curve, double own_rate);
std::string rates_json(const RateCurve& curve);

}  // namespace netkiln
