#include "cases.hpp"

#include <set>

#include "config/load.hpp"
#include "config/yaml.hpp"
#include "loader/open_experiment.hpp"
#include "support/paths.hpp"

namespace netkiln::test {

Experiment ParityCase::open(std::vector<std::string> overrides) const {
  Value experiment = tree;
  experiment.set("name", Value::of_text(name));
  const std::filesystem::path weights = parity_fixtures() / "start" / (name + ".safetensors");
  experiment.find("model")->set("weights", Value::of_text(weights));
  overrides.emplace_back("logging={every: 1 step, evaluate_on: []}");
  apply_overrides(experiment, overrides);
  return open_experiment(experiment);
}

const std::vector<ParityCase>& parity_cases() {
  static const std::vector<ParityCase> cases = [] {
    const std::filesystem::directory_iterator folder(source_folder() / "tests/parity/cases");
    std::vector<ParityCase> found;
    for (const auto& file : std::set<std::filesystem::path>(begin(folder), end(folder))) {
      const Value group = read_yaml(file);
      for (const Value& entry : group.items) {
        found.push_back({file.stem(), entry.key, entry});
      }
    }
    return found;
  }();
  return cases;
}

std::filesystem::path parity_fixtures() { return source_folder() / "tests/parity/fixtures"; }

}  // namespace netkiln::test
