#include <netkiln/layout.hpp>

#include "level_layer.hpp"

namespace netkiln {
namespace {

struct RestoreLevelLayer : LevelLayer {
  static void describe(Spec<RestoreLevelLayer>& spec) {
    spec.summary(
        "Adds to each step of a forecast, its first input, what `remove_level` took off the "
        "window, its second.");
    describe_level(spec);
  }

  Shape setup(LayerSetup& setup) override {
    if (setup.inputs.size() != 2) {
      throw InputError::in_option("inputs", "it needs a forecast and the window that it is from",
                                  "write 'inputs: [LAYER, input]'");
    }
    set_window(setup.inputs[1], setup);
    shape_ = setup.inputs[0];
    if (shape_.rank() == 1 ? shape_.size() % count_ != 0
                           : shape_.rank() > 2 || shape_.last() != count_) {
      throw InputError::in_option("channels",
                                  "a forecast of " + shape_.text() + " is not steps of " +
                                      std::to_string(count_) + " channels",
                                  "write the number of targets");
    }
    setup.skips_unwanted_gradients = true;
    return shape_;
  }

  void forward(const Pass& pass) const override {
    copy_rows(pass.inputs[0], pass.output);
    add_level(pass.inputs[1], window_.last(), 1, pass.output, count_, pass.scratch);
  }

  void backward(const Pass& pass) const override {
    copy_rows(pass.output_gradient, pass.input_gradients[0]);
    if (const Tensor window = pass.input_gradients[1]; !window.empty()) {
      std::ranges::fill(window.all(), 0.0F);
      add_level(pass.output_gradient, count_, 1, window, window_.last(), pass.scratch);
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::string steps = node.reshaped(node.inputs()[0], {-1, shape_.size() / count_, count_});
    const std::string sum = node.add("Add", {steps, export_level(node, node.inputs()[1])});
    if (shape_.rank() == 1) {
      node.add("Flatten", {sum});
    }
    return true;
  }

 private:
  Shape shape_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_restore_level, registry) {
  registry.add<netkiln::RestoreLevelLayer>("restore_level");
}
