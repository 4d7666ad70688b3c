#pragma once

#include "train/head.hpp"

namespace netkiln {

/// The threshold that makes the metric best on these rows of a head with two classes. It lies about
/// midway between two rows' probabilities, and of equally good ones it is the highest.
float best_threshold(const Head& head, const Metric& metric, const Predictions& rows);

}  // namespace netkiln
