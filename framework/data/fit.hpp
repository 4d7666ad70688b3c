#pragma once

#include <netkiln/dataset.hpp>
#include <vector>

#include "data/prepared_data.hpp"

namespace netkiln {

/// Fits the inputs' encoding on the chosen rows of `data.train`, and says what it made of them.
void fit_inputs(const Data& data, const std::vector<Index>& rows, PreparedData& prepared);

/// Fits the offset and scale that standardize numeric targets.
void fit_target_scale(const Examples& examples, const std::vector<Index>& rows, Encoding& encoding);

/// The size of the largest input in the first of these rows.
float largest_input(const Examples& examples, const std::vector<Index>& rows);

}  // namespace netkiln
