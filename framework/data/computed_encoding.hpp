#pragma once

#include "config/experiment.hpp"
#include "data/encoding.hpp"

namespace netkiln {

/// Whether it only computes, for want of a dataset or of a loss.
inline bool trains_nothing(const Experiment& experiment) {
  return !experiment.dataset || experiment.heads.empty();
}

/// The inputs of such an experiment: its dataset's, or else its pretrained layers'. It is empty if
/// `model.inputs` gives them.
Encoding computed_encoding(const Experiment& experiment);

}  // namespace netkiln
