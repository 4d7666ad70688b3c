#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// Throws InputError if a head cannot have the calibration or the threshold that it asks for.
void check_decision_keys(const Experiment& experiment, const Head& head);
/// The same if the validation rows cannot give them. It warns if they are few.
void check_decision_rows(Setup& setup);

/// Whether a head's calibration or threshold comes from validation rows.
bool fits_decision(const DecisionKeys& keys);

bool takes_threshold(const Head& head);
bool is_probability(double number);
/// For a message: "the model has 3 classes".
std::string what_it_predicts(const Head& head);
/// Null unless the head's `threshold` names one of its metrics.
const Metric* threshold_metric(const Head& head);
/// The metric's figure with these classes decided. Higher is better, and undefined is worst.
double merit_of(const Metric& metric, Predictions rows, std::span<const Index> decided);

}  // namespace netkiln
