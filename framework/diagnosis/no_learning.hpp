#pragma once

#include <optional>

#include "diagnosis/diagnosis.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// Why a head of the trained model does not beat the baseline on the last split. It looks at a
/// sample of the training rows, and trains the first few of the `steps` again on a model of its
/// own. There is none if the least of that would cost more than a diagnosis may.
std::optional<Diagnosis> diagnose_no_learning(const Setup& trained, Index head, Index steps,
                                              Index saved_step);

}  // namespace netkiln
