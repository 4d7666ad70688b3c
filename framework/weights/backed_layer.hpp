#pragma once

#include <array>
#include <netkiln/expansion.hpp>
#include <optional>

#include "weights/base_tensor.hpp"

namespace netkiln {

/// A layer that stands for a model which was trained elsewhere. It expands as any other does, but
/// the layers below it have a registry and `vars` of their own, and their tensors come from files.
class BackedLayer : public FormulaLayer {
 public:
  struct Backing {
    /// Null for a tensor that starts fresh.
    std::shared_ptr<const BaseTensor> base;
    bool is_frozen = false;
    double rate_factor = 1;
  };

  /// Comes before all else. Throws InputError.
  virtual void open(bool is_trainable) = 0;
  virtual const Registry& inner_registry() const = 0;
  virtual const Value& inner_vars() const = 0;

  /// What computes a layer below it. Here and in `back`, names start below this layer's own.
  virtual std::unique_ptr<Layer> make(const Choice<Layer>& choice,
                                      const std::string& /*name*/) const {
    return choice.make();
  }
  /// What `auto` stands for in a layer below it, if not what it does in the experiment: the outputs
  /// of a row, and those of its last axis.
  virtual std::optional<std::array<Index, 2>> outputs_needed(const std::string& /*name*/) const {
    return std::nullopt;
  }
  /// For each of its tensors, in the order of their layers. Throws InputError.
  virtual std::vector<Backing> back(const Entries<Shape>& tensors) = 0;
  /// Nothing in it learns or draws random numbers, so a row's result never changes.
  virtual bool is_constant() const = 0;
  /// Differs between layers that may compute different results.
  virtual std::string identity() const = 0;
};

}  // namespace netkiln
