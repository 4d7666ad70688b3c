#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loader/open_experiment.hpp"
#include "sweep/variants.hpp"

namespace netkiln {

/// What the command line asks a sweep to try. All of it wins over the file's `sweep` section.
struct SweepRequest {
  std::string file;
  /// Each `KEY=A,B`.
  std::vector<std::string> parameters;
  std::optional<int> seeds;
  std::optional<int> folds;
  std::optional<int> trials;
  std::string metric;
  bool halving = false;
  bool refit = false;
  LoadOptions loading;
  /// If it is set, it is the experiment, and `file` is not read.
  std::optional<Value> tree;
  /// Data files that will not last, such as those made from memory. The sweep keeps a copy.
  std::vector<std::filesystem::path> passing_data;
};

/// A request and its file, read together.
struct SweepDesign {
  /// The experiment without its `sweep` section, not yet checked.
  Value base;
  Variants variants = Variants();
  /// Each is a map of override path to value, after any variant's name.
  std::vector<Value> settings = {};
  Index seeds = 1;
  /// Null unless the user chose one.
  Value metric = {};
  bool halving = false;
  bool refit = false;
};

/// Throws InputError.
SweepDesign design_sweep(const SweepRequest& request);

}  // namespace netkiln
