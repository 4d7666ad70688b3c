#pragma once

#include <netkiln/layer.hpp>
#include <netkiln/loss.hpp>
#include <string>
#include <vector>

namespace netkiln {

struct ProbeOptions {
  /// The shapes of a layer's inputs, a list for each case. Without any, usual ones are tried.
  std::vector<std::vector<Shape>> inputs = {};
  Index outputs_needed = 3;
  /// Stops after the first case that the component accepts, and samples fewer values.
  bool quick = false;
  /// For a layer that reads indices.
  Index vocabulary = 11;
};

struct ProbeReport {
  /// The cases that were checked, such as "input 5×6×4". With none, nothing is known.
  std::vector<std::string> checked;
  /// The cases that it refused, threw on, or had no finite output for, each with the reason.
  std::vector<std::string> refused;
  /// What is wrong, a sentence each.
  std::vector<std::string> findings;
  /// Whether some case's gradients were left unchecked, as the layer declares them a surrogate.
  bool surrogate = false;

  bool passed() const { return !checked.empty() && findings.empty(); }
};

/// Runs a layer by itself. Its gradients must match finite differences, it must give the same
/// answer twice and however the rows are split, and the promises of its `setup` must hold.
/// Throws InputError if the options are wrong.
ProbeReport probe_layer(const Choice<Layer>& layer, const ProbeOptions& options = {});

/// The same for a loss, on classes and on numbers.
ProbeReport probe_loss(const Choice<Loss>& loss, const ProbeOptions& options = {});

/// The component as a map with its `type`, and a small value for each required option. Throws
/// InputError if such an option is not a number, a flag, a choice of words or a list of those.
Value guess_options(const Registration& registration);

}  // namespace netkiln
