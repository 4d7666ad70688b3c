#pragma once

#include <netkiln/sliced_layer.hpp>

#include "kernels/arithmetic.hpp"
#include "probe/finding.hpp"
#include "probe/subject.hpp"

namespace netkiln::probe {

/// One of the ways in which the engine may run a layer.
struct Manner {
  bool training = true;
  bool frozen = false;
  bool backward = true;
  bool sparse_gradient = false;
  Arithmetic arithmetic = Arithmetic::native;
  /// The rows of each call; 0 means all at once.
  Index shard_rows = 0;
  /// As in `generate`: each sequence alone, and a few of its steps in each call.
  bool continuing = false;
  bool in_place = false;
  bool gradient_in_place = false;
  /// These put junk there before `backward`.
  bool spoil_input = false;
  bool spoil_output = false;
  bool wants_input_gradients = true;
  bool wants_parameter_gradients = true;
  /// For a SlicedLayer: the slices and tiles to run, on all rows at once.
  Slicing slicing = {};
};

/// What was not computed has no values.
struct Results {
  Labelled output;
  std::vector<Labelled> input_gradients = {};
  std::vector<Labelled> parameter_gradients = {};

  std::vector<const Labelled*> all() const;
};

/// Runs the passes as the engine would. Throws a Finding if the layer writes where it must not.
Results run_layer(const Subject& subject, const Manner& manner = {});

}  // namespace netkiln::probe
