#pragma once

#include "config/pretrained/lora.hpp"
#include "config/pretrained/published_model.hpp"
#include "weights/backed_layer.hpp"

namespace netkiln {

class PretrainedLayer final : public BackedLayer {
 public:
  std::string from;
  std::string revision;
  std::string output = "pooled";
  std::string tune = "none";
  LoraSection lora;
  double rate_decay = 1;
  Path family;

  static void describe(Spec<PretrainedLayer>& spec);
  void validate() const override;

  void open(bool is_trainable) override;
  const Registry& inner_registry() const override { return *model_->family.registry; }
  const Value& inner_vars() const override { return vars_; }
  Expression expand(Expansion& expansion) const override;
  std::unique_ptr<Layer> make(const Choice<Layer>& choice, const std::string& name) const override;
  std::vector<Backing> back(const Entries<Shape>& tensors) override;
  bool is_constant() const override { return tune == "none"; }
  std::string identity() const override;

  const PublishedModel& model() const { return *model_; }
  /// What the model's files call a tensor of this layer. One of LoRA's has the name that PEFT
  /// gives.
  std::string stored_name(std::string name) const;

 private:
  const std::vector<std::string>& lora_targets() const;
  std::shared_ptr<const BaseTensor> find_base(const std::string& name, const Shape& shape) const;
  void require_targets_found(const Entries<Shape>& tensors) const;

  std::shared_ptr<const PublishedModel> model_;
  Value vars_;
};

}  // namespace netkiln
