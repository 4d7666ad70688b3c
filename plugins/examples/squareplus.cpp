#include <cmath>
#include <netkiln/plugin.hpp>

// An element-wise layer: netkiln supplies the loops, in vector lanes and on every core.
struct Squareplus {
  float b = 4.0F;

  static void describe(netkiln::Spec<Squareplus>& spec) {
    spec.summary("Like relu with a rounded corner, and with no exponential to compute.");
    spec.option("b", &Squareplus::b, "The larger it is, the rounder the corner.").above(0);
  }

  float root(float x) const { return std::sqrt(b + x * x); }
  float value(float x) const { return 0.5F * (root(x) + x); }
  float derivative(float x) const { return value(x) / root(x); }

  // Optional: the same function in ONNX operators, for `netkiln export`.
  bool export_onnx(netkiln::OnnxNode& node) const {
    const std::string x = node.input();
    const std::string square = node.add("Mul", {x, x});
    const std::string length = node.add("Sqrt", {node.add("Add", {square, node.scalar(b)})});
    node.add("Mul", {node.add("Add", {length, x}), node.scalar(0.5F)});
    return true;
  }
};

NETKILN_PLUGIN(registry) { registry.add<Squareplus>("squareplus"); }
