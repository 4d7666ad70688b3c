#pragma once

#include "train/evaluation.hpp"

namespace netkiln {

/// The factor on the quantiles' distances from the prediction under which the outermost leave out
/// as many of these rows' targets as they should. Few rows move it only part of the way from 1.
Calibration fit_interval_width(const Network& network, Index head, const Split& rows);

/// For each head whose coverage is among the figures: a line that says what it should be.
std::vector<std::string> describe_coverage(const Network& network, const Entries<double>& figures,
                                           const std::string& rows);

}  // namespace netkiln
