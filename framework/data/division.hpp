#pragma once

#include <netkiln/dataset.hpp>
#include <vector>

#include "config/experiment.hpp"

namespace netkiln {

/// Positions of rows, each list in rising order.
struct Division {
  std::vector<Index> train;
  std::vector<Index> validation;
  std::vector<Index> test;
};

/// Divides `data.train` as the experiment's `split` says. `classes` has each row's class number,
/// or is empty. Throws InputError.
Division divide_rows(const Experiment& experiment, const Data& data,
                     const std::vector<Index>& classes);

}  // namespace netkiln
