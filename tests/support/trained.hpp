#pragma once

#include <string>
#include <vector>

#include "train/training.hpp"

namespace netkiln::test {

/// An experiment of built-ins, from its text.
Experiment experiment_of(const std::string& text);

/// Seeded rows of normal inputs, with a target for each: a class, or `classes == 0` for a number.
PreparedData noise_data(const Shape& shape, Index classes, Index rows, Index validation_rows = 0);

/// Gives the data one more target of that sort, for the head of this name. A shape of several
/// values has a class for each. Every third row or pixel lacks it.
void add_noise_target(PreparedData& data, const std::string& head, Index classes,
                      const Shape& shape = {1});

/// Trains to the end, and returns every record.
std::vector<Record> train_fully(Training& training);

/// Every tensor's values, one after another.
std::vector<float> all_weights(const Model& model);

}  // namespace netkiln::test
