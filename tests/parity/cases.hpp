#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/experiment.hpp"

namespace netkiln::test {

struct ParityCase {
  /// The stem of its file in cases/.
  std::string group;
  std::string name;
  Value tree;

  /// The experiment, starting from PyTorch's first weights and logging every step.
  Experiment open(std::vector<std::string> overrides = {}) const;
};

const std::vector<ParityCase>& parity_cases();
std::filesystem::path parity_fixtures();

}  // namespace netkiln::test
