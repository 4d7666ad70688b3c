#pragma once

#include "data/split.hpp"
#include "train/head.hpp"

namespace netkiln {

/// Takes numbers that a head has decoded to the units of each row's own `scales`, if there are any,
/// and parts the quantiles from the prediction. Those are calibrated, and never cross.
Predictions with_scales_and_quantiles(const Head& head, Predictions decoded,
                                      Rows<const RowScale> scales, Head::Decoded& room);

/// "q10" for 0.1, and "q2.5" for 0.025.
std::string quantile_name(double level);

}  // namespace netkiln
