#pragma once

#include <functional>
#include <netkiln/expansion.hpp>
#include <netkiln/transform.hpp>

#include "engine/model.hpp"
#include "formula/language/formula.hpp"

namespace netkiln {

/// A copy of a registry, with each layer type as `change` leaves it.
std::shared_ptr<Registry> copied_registry(const Registry& registry,
                                          const std::function<void(Registration&)>& change = {});

/// A formula that runs beside a model, as a model of its own: the batch stage, or a step of
/// sampling. Nothing in it learns, and its layers are in evaluation mode.
struct FormulaModel {
  struct Definition {
    /// Its layers' names start with this.
    std::string name;
    Place place;
    /// The formula may call these by their names.
    std::vector<Choice<Layer>> layers;
    Entries<std::vector<Choice<Transform>>> augmentations;
    /// Gives the outputs, from a scope that has the inputs, the layers and the `vars`.
    std::function<std::vector<Expression>(Expansion&, formula::Scope&)> results;
    std::size_t result_count = 1;
  };

  /// `plan` has the inputs, the `vars` and the arithmetic, and its first output says what `auto`
  /// stands for. Throws InputError.
  FormulaModel(const Definition& definition, const Registry& known, ModelPlan plan);

  std::shared_ptr<Registry> registry;
  Model model;
};

}  // namespace netkiln
