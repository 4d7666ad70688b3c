#include <netkiln/layer.hpp>

namespace netkiln {
namespace {

struct LayerBlock : LayerGroup {
  static void describe(Spec<LayerBlock>& spec) {
    spec.summary(
        "A list of layers, repeated with weights of their own. Its activation follows each copy.");
    spec.option("layers", &LayerBlock::layers, "The layers of one copy.").required();
    spec.option("repeat", &LayerBlock::repeat, "Copies, numbered from 0.").at_least(1);
    spec.option("residual", &LayerBlock::residual,
                "Adds each copy's input to its output, through a projection if the shapes differ.");
  }

  void validate() const override {
    if (layers.empty()) {
      throw InputError::in_option("layers", "it has no layers", "list at least one");
    }
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_block, registry) { registry.add<netkiln::LayerBlock>("block"); }
