#pragma once

#include "train/formula_model.hpp"
#include "train/network.hpp"

namespace netkiln {

/// An experiment's `sampling`: a formula that calls the model's layers, and takes noise of the
/// shape of its first input to a sample, a step at a time.
class Sampler {
 public:
  /// The network must have its weights, and outlive this. Throws InputError.
  Sampler(const Experiment& experiment, const Network& network);

  const Shape& shape() const { return network_.model.nodes()[0].shape; }
  bool draws_images() const;
  /// One row after another, in the units of the data's file. A sample does not depend on how many
  /// are drawn. Throws InputError if one is not finite.
  std::vector<float> draw(Index count, Index seed) const;
  /// A PNG file with these samples side by side, which must be images.
  std::string grid(std::span<const float> samples) const;

 private:
  const InputEncoding& input() const { return network_.encoding.inputs[network_.sources[0].input]; }

  const Network& network_;
  Index steps_;
  FormulaModel step_;
};

}  // namespace netkiln
