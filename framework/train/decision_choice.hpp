#pragma once

#include "train/setup.hpp"

namespace netkiln {

/// Throws InputError if a head cannot have the calibration or the threshold that it asks for.
void check_decision_keys(const Experiment& experiment, const Head& head);
/// The same if the validation rows cannot give them. It warns if they are few.
void check_decision_rows(Setup& setup);

/// Whether a head's calibration or threshold comes from validation rows.
bool fits_decision(const DecisionKeys& keys);

/// Gives each head its calibration and then its threshold, for the weights that the model has now.
void choose_decisions(Setup& setup);

/// Replaces thresholds by those of `--threshold`, each `P` or `HEAD=P`. Throws InputError.
void set_thresholds(Network& network, const std::vector<std::string>& given);

}  // namespace netkiln
