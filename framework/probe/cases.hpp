#pragma once

#include <functional>

#include "probe/probe.hpp"

namespace netkiln::probe {

struct Case {
  std::string name;
  /// Throws a Finding if the component is wrong, and anything else if it refuses the case.
  std::function<void()> check;
};

ProbeReport run_cases(const std::vector<Case>& cases, const ProbeOptions& options);

}  // namespace netkiln::probe
