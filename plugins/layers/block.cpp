#include <algorithm>
#include <netkiln/expansion.hpp>

namespace netkiln {
namespace {

Value layer_of_type(const std::string& type) {
  return Value::map().set("type", Value::of_text(type));
}

/// The stride with which a 1×1 convolution turns `from` positions into `to`, or 0.
Index stride_between(Index from, Index to) {
  const Index stride = (from + to - 1) / to;
  return (from - 1) / stride + 1 == to ? stride : 0;
}

Value projection_layer(const Shape& from, const Shape& to) {
  if (to.rank() == 1) {
    return layer_of_type("dense").set("units", Value::of_integer(to.last()));
  }
  if (from.rank() == 2 && to.rank() == 2 && from[0] == to[0]) {
    return layer_of_type("linear").set("units", Value::of_integer(to.last()));
  }
  if (from.rank() == 2 && to.rank() == 2 && stride_between(from[0], to[0]) > 0) {
    return layer_of_type("conv1d")
        .set("filters", Value::of_integer(to.last()))
        .set("kernel", Value::of_integer(1))
        .set("stride", Value::of_integer(stride_between(from[0], to[0])));
  }
  const Pair stride = from.is_image() && to.is_image()
                          ? Pair{stride_between(from[0], to[0]), stride_between(from[1], to[1])}
                          : Pair{};
  if (stride.height == 0 || stride.width == 0) {
    throw InputError::in_option("residual",
                                "the residual block turns " + from.text() + " into " + to.text() +
                                    ", and no shortcut can do the same",
                                "give its convolutions 'padding: same'");
  }
  return layer_of_type("conv2d")
      .set("filters", Value::of_integer(to.last()))
      .set("kernel", Value::of_integer(1))
      .set("stride", OptionTraits<Pair>::write(stride));
}

std::vector<Value> shortcut_layers(const Shape& from, const Shape& to, bool is_normalized) {
  std::vector shortcut{projection_layer(from, to)
                           .set("name", Value::of_text("projection"))
                           .set("bias", Value::of_boolean(!is_normalized))};
  if (is_normalized) {
    shortcut.push_back(layer_of_type("batch_norm").set("name", Value::of_text("projection_norm")));
  }
  return shortcut;
}

Expression with_shortcut(Expansion& copy, const Expression& result) {
  Expression shortcut = copy.input();
  const Shape from = copy.row_shape(shortcut);
  if (const Shape to = copy.row_shape(result); from != to) {
    shortcut = copy.chain(shortcut_layers(from, to, copy.has_run("batch_norm")), shortcut, {});
  }
  return copy.call(layer_of_type("add").set("name", Value::of_text("residual")),
                   {result, shortcut});
}

struct LayerBlock : FormulaLayer {
  std::vector<Choice<Layer>> layers;
  Index repeat = 1;
  bool residual = false;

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

  Expression expand(Expansion& expansion) const override {
    std::vector<Value> written(layers.size());
    std::ranges::transform(layers, written.begin(), &AnyChoice::value);
    Expression x = expansion.input();
    for (Index number = 0; number < repeat; ++number) {
      x = expansion.copy(number, x, [&](Expansion& copy) {
        const Expression result = copy.chain(written, x, {});
        return residual ? with_shortcut(copy, result) : result;
      });
    }
    return x;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_block, registry) { registry.add<netkiln::LayerBlock>("block"); }
