#include "loader/open_experiment.hpp"

#include "config/load.hpp"

namespace netkiln {

std::shared_ptr<Registry> open_registry(const std::vector<std::string>& /*plugin_files*/,
                                        const LoadOptions& /*options*/) {
  auto registry = std::make_shared<Registry>();
  add_builtins(*registry);
  return registry;
}

Experiment open_experiment(const Value& tree, const LoadOptions& options) {
  return check_experiment(tree, open_registry({}, options));
}

Experiment open_experiment(const std::filesystem::path& file,
                           const std::vector<std::string>& overrides, const LoadOptions& options) {
  return open_experiment(read_experiment(file, overrides), options);
}

}  // namespace netkiln
