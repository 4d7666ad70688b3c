#include "data/dataset_settings.hpp"

#include "config/load.hpp"
#include "formats/messages.hpp"

namespace netkiln {

Choice<Dataset> with_settings(Value dataset, const std::vector<std::string>& settings,
                              const Registry& registry) {
  for (const std::string& setting : settings) {
    if (!setting.starts_with("dataset.") || setting.starts_with("dataset.type")) {
      throw InputError(in_quotes(setting) + " is not an option of the dataset",
                       "write dataset.OPTION=VALUE, such as dataset.encoding=windows-1252");
    }
  }
  Value tree = Value::map();
  tree.set("dataset", std::move(dataset));
  apply_overrides(tree, settings);
  return {check_component(*tree.find("dataset"), Kind::dataset, registry), registry};
}

TableOptions table_options(const Choice<Dataset>& dataset) {
  const std::unique_ptr<Dataset> made = dataset ? dataset.make() : nullptr;
  const auto* options = dynamic_cast<const TableOptions*>(made.get());
  return options != nullptr ? *options : TableOptions();
}

}  // namespace netkiln
