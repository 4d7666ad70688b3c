#include "config/pretrained/lora.hpp"

namespace netkiln {

void LoraSection::describe(Spec<LoraSection>& spec) {
  spec.option("rank", &LoraSection::rank, "The rank of each adapter.").at_least(1).at_most(4096);
  spec.option("alpha", &LoraSection::alpha, "The adapter's output is scaled by alpha / rank.")
      .above(0);
  spec.option("targets", &LoraSection::targets,
              "The layers to adapt, by the ends of their names in the model's files, or "
              "`all-linear`. By default PEFT's for the family.");
}

bool LoraLayer::can_adapt(const Choice<Layer>& choice) {
  return (choice.type() == "linear" || choice.type() == "conv2d") &&
         LayerPlacement::of(choice).shares.empty();
}

Expression LoraLayer::expand(Expansion& expansion) const {
  Value base = layer_;
  base.erase("activation");
  base.set("name", Value::of_text(base_part));
  const char* width = base.find("units") != nullptr ? "units" : "filters";
  Value down = base;
  down.set("name", Value::of_text(down_part))
      .set(width, Value::of_integer(options_.rank))
      .set("bias", Value::of_boolean(false))
      .set("weight_init", Value::of_text("fan_in_uniform"));
  const Value up = Value::map()
                       .set("type", Value::of_text("linear"))
                       .set("name", Value::of_text(up_part))
                       .set("units", *base.find(width))
                       .set("bias", Value::of_boolean(false))
                       .set("weight_init", Value::map()
                                               .set("type", Value::of_text("constant"))
                                               .set("value", Value::of_integer(0)));
  const Expression x = expansion.input();
  const Expression result = expansion.call(base, {x});
  return result + expansion.call(up, {expansion.call(down, {x})}) * options_.scale();
}

}  // namespace netkiln
