#pragma once

#include "config/experiment.hpp"
#include "data/encoding.hpp"

namespace netkiln {

/// Warns if arrays reach the starting weights on another scale than they were trained with, and
/// throws InputError if that is because `dataset.scale` was left out. The scale is not taken over
/// unasked: a run's config.yaml has every default written out, and must train the same again.
std::optional<Diagnostic> compare_scales(const Encoding& earlier, const Encoding& encoding,
                                         const Experiment& experiment);

/// What takes an array in the units of `now` to those of `earlier`. It is 1 unless their files
/// store it alike.
float ratio_of_scales(const InputEncoding& earlier, const InputEncoding& now);

}  // namespace netkiln
