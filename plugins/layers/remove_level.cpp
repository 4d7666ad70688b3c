#include <netkiln/layout.hpp>

#include "level_layer.hpp"

namespace netkiln {
namespace {

struct RemoveLevelLayer : LevelLayer {
  static void describe(Spec<RemoveLevelLayer>& spec) {
    spec.summary(
        "Takes each channel's mean off a window, so that a forecast can follow a series to new "
        "levels.");
    describe_level(spec);
  }

  Shape setup(LayerSetup& setup) override {
    set_window(setup.input(), setup);
    return window_;
  }

  void forward(const Pass& pass) const override { centre(pass.input(), pass.output, pass); }

  void backward(const Pass& pass) const override {
    centre(pass.output_gradient, pass.input_gradient(), pass);
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string level =
        node.add("Pad", {export_level(node, node.input()),
                         node.integers({0, 0, 0, 0, 0, window_.last() - count_})});
    node.add("Sub", {node.input(), level});
    return true;
  }

 private:
  void centre(ConstTensor from, Tensor to, const Pass& pass) const {
    copy_rows(from, to);
    add_level(from, window_.last(), -1, to, window_.last(), pass.scratch);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_remove_level, registry) {
  registry.add<netkiln::RemoveLevelLayer>("remove_level");
}
