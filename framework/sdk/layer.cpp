#include <algorithm>
#include <netkiln/expansion.hpp>
#include <netkiln/layout.hpp>
#include <netkiln/sliced_layer.hpp>

namespace netkiln {

namespace {

void require_one_input(std::size_t count) {
  if (count != 1) {
    throw InputError::in_option("inputs", "it takes one input, but has " + std::to_string(count),
                                "join them first with add, multiply or concat");
  }
}

}  // namespace

const Shape& LayerSetup::input() const {
  require_one_input(inputs.size());
  return inputs.front();
}

Expression Expansion::input() const {
  require_one_input(inputs().size());
  return inputs().front().second;
}

Expression Layer::expand(Expansion& expansion) const { return expansion.run_itself(); }

const Shape& LayerSetup::image() const {
  if (!input().is_image()) {
    throw InputError(
        "it needs an image (height×width×channels), but its input is " + input().text(),
        "put it before any dense or flatten layer, or reshape its input");
  }
  return input();
}

const Shape& LayerSetup::sequence() const {
  if (input().rank() != 2) {
    throw InputError("it needs a sequence (steps×channels), but its input is " + input().text(),
                     "put an embedding before it if those are tokens, and otherwise a reshape, "
                     "such as to [" +
                         std::to_string(input().size()) + ", 1]");
  }
  return input();
}

void SlicedLayer::backward(const Pass& pass) const {
  if (prepares_tiles()) {
    backward_slice(pass, {});
  }
  for (int parameter = 0; parameter < std::ssize(pass.parameter_gradients); ++parameter) {
    if (const std::span<float> gradient = pass.parameter_gradients[parameter]; !gradient.empty()) {
      tile_gradient(pass, {parameter, 0, std::ssize(gradient)}, gradient);
    }
  }
  if (!prepares_tiles() && !std::ranges::all_of(pass.input_gradients, &Tensor::empty)) {
    backward_slice(pass, {});
  }
}

Value Layer::layer_before(const Shape& input) const {
  return flattens_input() && !is_channels_first(input)
             ? Value::map().set("type", Value::of_text("flatten"))
             : Value();
}

void LayerPlacement::describe(Spec<LayerPlacement>& spec) {
  spec.summary("Keys that every layer takes.");
  spec.option("name", &LayerPlacement::name,
              "Names the layer's tensors and output. By default `<type>_<n>`.");
  spec.option("inputs", &LayerPlacement::inputs,
              "Names of earlier layers or model inputs to read. By default the layer above.");
  spec.option("activation", &LayerPlacement::activation, "A layer to apply after this one.");
  spec.option("trainable", &LayerPlacement::trainable, "False freezes its weights.");
  spec.option("shares", &LayerPlacement::shares,
              "An earlier layer or block whose parameters it uses. With no options of its own, it "
              "takes that one's too, and its activation.");
}

LayerPlacement LayerPlacement::of(const Choice<Layer>& layer) {
  return OptionTraits<LayerPlacement>::read(layer.value(), layer.registry());
}

}  // namespace netkiln
