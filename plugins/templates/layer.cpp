#include <cmath>
#include <netkiln/plugin.hpp>

// An element-wise layer needs only a value and its derivative. For a layer with parameters, several
// inputs or random numbers, start from one that `netkiln examples` lists.
struct TypeName {
  float width = 1.0F;

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("Squashes each value: x / sqrt(width^2 + x^2).");
    spec.option("width", &TypeName::width, "How far the nearly straight part reaches.").above(0);
  }

  float value(float x) const { return x / std::sqrt(width * width + x * x); }

  float derivative(float x) const {
    const float square = width * width + x * x;
    return width * width / (square * std::sqrt(square));
  }

  // `netkiln export` also needs an export_onnx method, as in the example `squareplus`.
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
