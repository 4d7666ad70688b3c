#include "init/model_text.hpp"

#include <algorithm>
#include <sstream>

#include "config/yaml.hpp"
#include "formula/language/formula.hpp"
#include "support/installation.hpp"

namespace netkiln {

std::string model_text(const std::string& module, const ModuleOptions& options) {
  static const Value file = read_yaml(share_folder() / "configs/init.yaml");
  const Value* modules = file.find("modules");
  const Value* written = modules != nullptr ? modules->find(module) : nullptr;
  if (written == nullptr || written->find("layers") == nullptr) {
    throw InputError("there is no module '" + module + "'", "install netkiln again", file.place);
  }
  formula::Graph graph;
  formula::Scope scope{graph, {options.begin(), options.end()}, {}, written->find("options")};
  Value layers = *written->find("layers");
  formula::compute_expressions(layers, scope);
  for (Value& layer : layers.items) {
    std::erase_if(layer.items,
                  [](const Value& key) { return key.text.empty() && key.items.empty(); });
  }
  const Value* summary = written->find("summary");
  std::string text = summary != nullptr ? "    # " + summary->text + '\n' : "";
  std::istringstream lines(to_yaml(layers));
  for (std::string line; std::getline(lines, line);) {
    text += "    " + line + '\n';
  }
  return text;
}

std::string modules_text(const std::vector<std::string>& names, const std::string& stem) {
  Value file = read_yaml(share_folder() / "configs/modules" / (stem + ".yaml"));
  for (Value& section : file.items) {
    std::erase_if(section.items, [&names](const Value& module) {
      return std::ranges::count(names, module.key) == 0;
    });
  }
  return '\n' + to_yaml(file);
}

ModuleOptions::value_type source_option(const std::string& input) {
  return {"source",
          input.empty() ? std::vector<formula::Object>() : std::vector<formula::Object>{input}};
}

}  // namespace netkiln
