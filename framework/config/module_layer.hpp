#pragma once

#include <netkiln/expansion.hpp>

#include "config/experiment.hpp"
#include "formula/language/formula.hpp"

namespace netkiln {

struct Module {
  std::string name;
  ModuleSection section;
  std::optional<formula::Formula> forward;
};

/// A layer whose type is a module.
class ModuleLayer final : public FormulaLayer {
 public:
  ModuleLayer(std::shared_ptr<const Module> module, Value given, const Registry& registry)
      : module_(std::move(module)), given_(std::move(given)), registry_(registry) {}

  Expression expand(Expansion& expansion) const override;

 private:
  void name_inputs(const std::vector<Expression>& inputs, formula::Scope& scope) const;
  void set_options(const Expansion& expansion, formula::Scope& scope) const;
  ParameterSpec parameter_spec(const std::string& name, const ParameterSection& section,
                               formula::Scope& scope) const;
  std::vector<Value> checked_layers(formula::Scope& scope) const;
  Expression recur(Expansion& expansion, formula::Scope& sizes, formula::Scope& scope) const;

  std::shared_ptr<const Module> module_;
  Value given_;
  const Registry& registry_;
};

}  // namespace netkiln
