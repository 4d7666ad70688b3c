#pragma once

#include <netkiln/expansion.hpp>

namespace netkiln {

struct LoraSection {
  Index rank = 8;
  double alpha = 8;
  std::vector<std::string> targets;

  static void describe(Spec<LoraSection>& spec);
  double scale() const { return alpha / static_cast<double>(rank); }
};

/// A `linear` or `conv2d` layer, to whose result a product of two thin matrices is added. The three
/// parts have PEFT's names.
class LoraLayer final : public FormulaLayer {
 public:
  static constexpr const char* base_part = "base_layer";
  static constexpr const char* down_part = "lora_A";
  static constexpr const char* up_part = "lora_B";

  LoraLayer(Value layer, LoraSection options)
      : layer_(std::move(layer)), options_(std::move(options)) {}

  static bool can_adapt(const Choice<Layer>& choice);
  Expression expand(Expansion& expansion) const override;

 private:
  Value layer_;
  LoraSection options_;
};

}  // namespace netkiln
