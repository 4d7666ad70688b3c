#pragma once

#include <string>
#include <vector>

#include "train/training.hpp"

namespace netkiln::test {

/// An experiment of built-ins, from its text.
Experiment experiment_of(const std::string& text);

/// Seeded rows of normal inputs, with a target for each: a class, or `classes == 0` for a number.
PreparedData noise_data(const Shape& shape, Index classes, Index rows, Index validation_rows = 0);

/// Trains to the end, and returns every record.
std::vector<Record> train_fully(Training& training);

/// Every tensor's values, one after another.
std::vector<float> all_weights(const Model& model);

}  // namespace netkiln::test
