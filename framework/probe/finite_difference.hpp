#pragma once

#include <functional>

#include "probe/finding.hpp"

namespace netkiln::probe {

/// The sum of `outputs()[i] × weights[i]`, as a function of whatever `outputs` reads.
struct Objective {
  std::function<Values()> outputs;
  Values weights;
};

/// Compares `gradient` with the objective's finite differences, at up to `samples` positions of
/// `variable`. Throws a Finding that shows both values.
void expect_derivative(const Objective& objective, Values& variable, const Labelled& gradient,
                       Index samples);

}  // namespace netkiln::probe
