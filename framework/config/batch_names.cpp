#include "config/batch_names.hpp"

#include <algorithm>

#include "formula/language/formula.hpp"

namespace netkiln {

std::vector<std::string> batch_results(const Experiment& experiment) {
  return experiment.batch ? formula::Formula(experiment.batch->forward).returned_names()
                          : std::vector<std::string>();
}

bool is_batch_field(const Experiment& experiment, const std::string& name) {
  return name != "target" && std::ranges::count(batch_results(experiment), name) > 0;
}

}  // namespace netkiln
